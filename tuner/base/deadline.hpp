#pragma once

#include <atomic>
#include <chrono>

#include "base/error.hpp"

namespace stenciltune::core {

using Clock = std::chrono::steady_clock;

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// Set, from any thread or a signal handler, to end work early.
using StopFlag = std::atomic<bool>;

/// How long a wait may last. Waits look at it every `poll_interval`.
class Deadline {
 public:
  static constexpr std::chrono::milliseconds poll_interval{20};

  explicit Deadline(double seconds, const StopFlag* stop = nullptr)
      : seconds_(seconds), stop_(stop) {}

  /// Throws an `interrupted` error once the stop flag is set.
  bool passed() const {
    if (stop_ != nullptr && stop_->load()) fail(ErrorKind::interrupted, "interrupted");
    return seconds_since(start_) >= seconds_;
  }

  double seconds_left() const { return seconds_ - seconds_since(start_); }

 private:
  Clock::time_point start_ = Clock::now();
  double seconds_;
  const StopFlag* stop_;
};

}  // namespace stenciltune::core
