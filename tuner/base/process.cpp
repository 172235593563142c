#include "base/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <thread>

namespace stenciltune::core {
namespace {

bool should_retry() { return errno == EINTR || errno == EAGAIN; }

}  // namespace

Channel::~Channel() {
  if (descriptor_ >= 0) close(descriptor_);
}

Channel::Channel(Channel&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}

Channel& Channel::operator=(Channel&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

bool Channel::wait_for(short event, const Deadline& deadline) const {
  pollfd watched{descriptor_, event, 0};
  while (!deadline.passed()) {
    if (poll(&watched, 1, Deadline::poll_interval.count()) > 0) return true;
  }
  // A parent that was suspended past the deadline still takes an answer that is waiting.
  return event == POLLIN && poll(&watched, 1, 0) > 0;
}

Channel::State Channel::write_all(std::string_view bytes, const Deadline& deadline) const {
  while (!bytes.empty()) {
    if (!wait_for(POLLOUT, deadline)) return State::timed_out;
    const auto sent = ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0 && !should_retry()) return State::closed;
    if (sent > 0) bytes.remove_prefix(sent);
  }
  return State::ready;
}

Channel::State Channel::read_all(char* bytes, std::size_t count, const Deadline& deadline) const {
  for (std::size_t done = 0; done < count;) {
    if (!wait_for(POLLIN, deadline)) return State::timed_out;
    const auto got = recv(descriptor_, bytes + done, count - done, MSG_DONTWAIT);
    if (got == 0 || (got < 0 && !should_retry())) return State::closed;
    if (got > 0) done += got;
  }
  return State::ready;
}

Channel::State Channel::send(std::string_view message, const Deadline& deadline) const {
  const std::uint64_t length = message.size();
  const auto state = write_all({reinterpret_cast<const char*>(&length), sizeof length}, deadline);
  return state == State::ready ? write_all(message, deadline) : state;
}

Channel::State Channel::receive(std::string& message, const Deadline& deadline) const {
  std::uint64_t length = 0;
  const auto state = read_all(reinterpret_cast<char*>(&length), sizeof length, deadline);
  if (state != State::ready) return state;
  message.resize(length);
  return read_all(message.data(), length, deadline);
}

Channel::State Channel::drain(std::string& text, const Deadline& deadline) const {
  std::array<char, 65536> block{};
  while (!deadline.passed() && wait_for(POLLIN, deadline)) {
    const auto got = recv(descriptor_, block.data(), block.size(), MSG_DONTWAIT);
    if (got == 0 || (got < 0 && !should_retry())) return State::closed;
    if (got > 0) text.append(block.data(), got);
  }
  return State::timed_out;
}

void Channel::wait_until_closed() const {
  pollfd watched{descriptor_, POLLRDHUP, 0};
  while (poll(&watched, 1, -1) <= 0) {
  }
}

Process::Process(const std::vector<std::string>& command, Connection connection) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail(ErrorKind::failed, "cannot start {}: {}", command[0], std::strerror(errno));
  }
  channel_ = Channel(ends[0]);
  const Channel childs_end(ends[1]);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (connection == Connection::messages) {
    posix_spawn_file_actions_adddup2(&files, childs_end.descriptor(), message_descriptor);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  } else {
    posix_spawn_file_actions_adddup2(&files, childs_end.descriptor(), STDOUT_FILENO);
  }
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  auto words = command;
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  const int error =
      posix_spawnp(&id_, arguments[0], &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    fail(ErrorKind::unavailable, "cannot start {}: {}", command[0], std::strerror(error));
  }
}

Process::~Process() {
  if (id_ < 0) return;
  kill(-id_, SIGKILL);
  wait();
}

int Process::wait() {
  int status = 0;
  while (waitpid(id_, &status, 0) < 0 && errno == EINTR) {
  }
  id_ = -1;
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

CommandResult run_command(const std::vector<std::string>& command, const Deadline& deadline) {
  Process process(command, Process::Connection::output);
  CommandResult result;
  if (process.channel().drain(result.output, deadline) == Channel::State::closed) {
    result.status = process.wait();
  }
  return result;
}

int usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace stenciltune::core
