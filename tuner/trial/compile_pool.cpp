#include "trial/compile_pool.hpp"

#include <limits>

#include <algorithm>
#include <utility>
#include "base/text.hpp"

namespace stenciltune::core {
namespace {

constexpr double compile_timeout_seconds = 120;
constexpr std::size_t max_remembered_bytes = 128 << 20;

std::string key_of(const CompileRequest& request) { return content_hash(encode(request)); }

}  // namespace

CompilePool::CompilePool(const std::vector<std::string>& worker_command, int size) {
  for (int i = 0; i < size; ++i)
    threads_.emplace_back(
        [this, worker_command, lane = &lanes_.emplace_back()] { work(worker_command, *lane); });
}

CompilePool::~CompilePool() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
    for (auto& lane : lanes_) lane.stop = true;
  }
  has_work_.notify_all();
  for (auto& thread : threads_) thread.join();
}

CompilePool::Result CompilePool::compile(const CompileRequest& request, const std::string& key) {
  const std::lock_guard lock(mutex_);
  auto& result = results_[key];
  if (!result.valid()) {
    result = queue_.emplace_back(Task{key, request, {}}).promise.get_future();
    has_work_.notify_one();
  }
  return result;
}

Compilation CompilePool::compile(Program program, int architecture) {
  Compilation compilation{std::move(program), {}};
  for (const auto& source : compilation.program.sources) {
    const CompileRequest request{source, architecture};
    compilation.keys.push_back(key_of(request));
    compilation.binaries.push_back(compile(request, compilation.keys.back()));
  }
  return compilation;
}

bool CompilePool::knows(const Program& program, int architecture) {
  const std::lock_guard lock(mutex_);
  return std::ranges::all_of(program.sources, [&](const Source& source) {
    return results_.contains(key_of({source, architecture}));
  });
}

void CompilePool::drop_queued() {
  const std::lock_guard lock(mutex_);
  for (const auto& task : queue_) results_.erase(task.key);
  queue_.clear();
}

void CompilePool::abandon(const Compilation& compilation) {
  const std::lock_guard lock(mutex_);
  for (auto& lane : lanes_) {
    if (std::ranges::count(compilation.keys, lane.key) == 0) continue;
    lane.stop = true;
    results_.erase(std::exchange(lane.key, {}));
  }
}

void CompilePool::remember(const std::string& key, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  finished_.emplace_back(key, bytes);
  for (finished_bytes_ += bytes; finished_bytes_ > max_remembered_bytes; finished_.pop_front()) {
    results_.erase(finished_.front().first);
    finished_bytes_ -= finished_.front().second;
  }
}

void CompilePool::work(const std::vector<std::string>& command, Lane& lane) {
  Worker worker(command);
  while (true) {
    std::unique_lock lock(mutex_);
    lane.key.clear();
    has_work_.wait(lock, [this] { return closing_ || !queue_.empty(); });
    if (closing_) return;
    auto task = std::move(queue_.front());
    queue_.pop_front();
    lane.key = task.key;
    lane.stop = false;
    lock.unlock();
    try {
      const auto start = Clock::now();
      auto reply = worker.ask(task.request, compile_timeout_seconds, &lane.stop);
      if (worker.has_died()) reply = worker.ask(task.request, compile_timeout_seconds, &lane.stop);
      if (!reply.verdict.is_correct())
        reply.binary.log = "the compiler failed: " + reply.verdict.reason;
      reply.binary.seconds = seconds_since(start);
      remember(task.key, reply.binary.cubin.size() + reply.binary.log.size());
      task.promise.set_value(std::move(reply.binary));
    } catch (...) {
      task.promise.set_exception(std::current_exception());
    }
  }
}

bool Compilation::is_ready() const {
  return std::all_of(binaries.begin(), binaries.end(), [](const auto& binary) {
    return binary.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
}

Executable Compilation::executable(const StopFlag* stop) const {
  const Deadline never(std::numeric_limits<double>::infinity(), stop);
  Executable executable{{}, program.launches};
  for (const auto& binary : binaries) {
    while (!never.passed() &&
           binary.wait_for(Deadline::poll_interval) != std::future_status::ready) {
    }
    executable.binaries.push_back(binary.get());
  }
  return executable;
}

}  // namespace stenciltune::core
