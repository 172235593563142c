#pragma once

#include <functional>

#include "cuda/device.hpp"
#include "trial/messages.hpp"

namespace stenciltune::core {

/// Something to time. `enqueue(copy)` does it once on that copy of its data.
struct Timed {
  std::function<void(std::size_t)> enqueue;
  std::size_t copies = 1;
  std::uint64_t bytes = 0;  ///< Of one copy.
};

/// Times work back to back inside CUDA graphs, so that no launch latency counts. For a cold cache
/// it goes round enough copies of the data that each has left L2 before its next turn.
class Timer {
 public:
  Timer(const Gpu& gpu, const Stream& stream) : l2_bytes_(gpu.l2_bytes), stream_(stream) {}

  std::size_t copies_for(std::uint64_t bytes, Cache cache) const;
  /// Takes samples of each in turn, so that a drift of the clocks falls on all alike.
  std::vector<Timing> time(const std::vector<Timed>& subjects, const TimingPlan& plan);

 private:
  struct Series;
  Series prepare(const Timed& subject, const TimingPlan& plan);
  void mark(CUevent event, bool in_graph) const;
  double elapsed_ms() const;

  std::uint64_t l2_bytes_;
  const Stream& stream_;
  Owned<CUevent> start_ = make_event();
  Owned<CUevent> end_ = make_event();
  DeviceMemory evictor_;
};

}  // namespace stenciltune::core
