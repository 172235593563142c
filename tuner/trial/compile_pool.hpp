#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <thread>

#include "trial/worker.hpp"

namespace stenciltune::core {

/// A program whose kernels are being compiled.
struct Compilation {
  Program program;
  std::vector<std::shared_future<Binary>> binaries;
  std::vector<std::string> keys = {};  ///< By which the pool knows them.

  bool is_ready() const;
  /// Waits for them, unless `stop` is set first.
  Executable executable(const StopFlag* stop) const;
};

/// Compiles on all cores, in worker processes, so that a time-out or a stop can end a compilation.
class CompilePool {
 public:
  explicit CompilePool(const std::vector<std::string>& worker_command, int size = usable_cores());
  ~CompilePool();
  CompilePool(const CompilePool&) = delete;
  CompilePool& operator=(const CompilePool&) = delete;

  /// A source that was asked for before is not compiled again, while the pool's memory lasts.
  Compilation compile(Program program, int architecture);
  /// Whether `compile` would have nothing to start.
  bool knows(const Program& program, int architecture);
  /// Forgets what has not started yet. Those results must not be waited for.
  void drop_queued();
  /// Ends the compilers that are at work on its kernels. Nor must those results be waited for.
  void abandon(const Compilation& compilation);
  std::size_t size() const { return threads_.size(); }

 private:
  using Result = std::shared_future<Binary>;

  struct Task {
    std::string key;
    CompileRequest request;
    std::promise<Binary> promise;
  };

  /// What one thread is doing.
  struct Lane {
    std::string key;
    StopFlag stop = false;
  };

  Result compile(const CompileRequest& request, const std::string& key);
  void work(const std::vector<std::string>& command, Lane& lane);
  void remember(const std::string& key, std::size_t bytes);

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::deque<Task> queue_;
  std::map<std::string, Result> results_;
  std::deque<std::pair<std::string, std::size_t>> finished_;  ///< Keys and sizes, oldest first.
  std::size_t finished_bytes_ = 0;
  bool closing_ = false;
  std::deque<Lane> lanes_;
  std::vector<std::thread> threads_;
};

}  // namespace stenciltune::core
