#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <thread>

#include "trial/worker.hpp"

namespace stenciltune::core {

/// Compiles on all cores, in worker processes, so that a time-out or a stop can end a compilation.
class CompilePool {
 public:
  using Result = std::shared_future<Binary>;

  explicit CompilePool(const std::vector<std::string>& worker_command, int size = usable_cores());
  ~CompilePool();
  CompilePool(const CompilePool&) = delete;
  CompilePool& operator=(const CompilePool&) = delete;

  /// A source that was asked for before is not compiled again, while the pool's memory lasts.
  Result compile(const Source& source, int architecture);
  /// Forgets what has not started yet. Those results must not be waited for.
  void drop_queued();
  std::size_t size() const { return threads_.size(); }

 private:
  struct Task {
    std::string key;
    CompileRequest request;
    std::promise<Binary> promise;
  };

  void work(const std::vector<std::string>& command);
  void remember(const std::string& key, std::size_t bytes);

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::deque<Task> queue_;
  std::map<std::string, Result> results_;
  std::deque<std::pair<std::string, std::size_t>> finished_;  ///< Keys and sizes, oldest first.
  std::size_t finished_bytes_ = 0;
  StopFlag closing_ = false;
  std::vector<std::thread> threads_;
};

/// Waits for a compilation, unless `stop` is set first.
const Binary& wait_for(const CompilePool::Result& result, const StopFlag* stop);

}  // namespace stenciltune::core
