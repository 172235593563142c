#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/deadline.hpp"

namespace stenciltune::core {

/// One end of a socket, which it closes.
class Channel {
 public:
  explicit Channel(int descriptor = -1) : descriptor_(descriptor) {}
  ~Channel();
  Channel(Channel&& other) noexcept;
  Channel& operator=(Channel&& other) noexcept;

  enum class State { ready, closed, timed_out };

  /// Whole messages, each sent behind its length.
  State send(std::string_view message, const Deadline& deadline) const;
  State receive(std::string& message, const Deadline& deadline) const;
  /// Appends all that comes until the other end closes.
  State drain(std::string& text, const Deadline& deadline) const;
  void wait_until_closed() const;

  int descriptor() const { return descriptor_; }

 private:
  bool wait_for(short event, const Deadline& deadline) const;
  State write_all(std::string_view bytes, const Deadline& deadline) const;
  State read_all(char* bytes, std::size_t count, const Deadline& deadline) const;

  int descriptor_;
};

/// A child, started with no shell, that is killed with this object. It has a process group of
/// its own, so that Ctrl-C reaches only its parent.
class Process {
 public:
  enum class Connection {
    messages,  ///< The channel is the child's descriptor `message_descriptor`.
    output,    ///< The channel takes its standard output and error.
  };
  static constexpr int message_descriptor = 3;

  Process(const std::vector<std::string>& command, Connection connection);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  const Channel& channel() const { return channel_; }
  /// Its exit status, or 128 plus the signal that ended it.
  int wait();

 private:
  Channel channel_;
  int id_ = -1;
};

struct CommandResult {
  std::optional<int> status;  ///< Empty after a time-out.
  std::string output;
};

CommandResult run_command(const std::vector<std::string>& command, const Deadline& deadline);

/// The cores that this process may use.
int usable_cores();

}  // namespace stenciltune::core
