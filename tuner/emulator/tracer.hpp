#pragma once

#include <array>
#include <memory>
#include <vector>

#include "base/deadline.hpp"
#include "problem/workload.hpp"

namespace stenciltune::core {

/// One load or store instruction, as a warp issues it.
struct WarpRequest {
  static constexpr int lane_count = 32;
  static constexpr std::uint64_t idle = ~std::uint64_t{0};

  int bytes = 0;  ///< A lane.
  bool is_shared = false;
  bool is_store = false;
  std::array<std::uint64_t, lane_count> addresses = {};  ///< `idle` for a lane that takes no part.
};

/// Gives the addresses that a template's real source accesses, for any warp of any launch. No
/// image is allocated, so the size costs nothing. Use one from one thread at a time.
class Tracer {
 public:
  /// Builds the source with the host's compiler. Throws `unavailable` if that fails.
  Tracer(const Source& source, const StopFlag* stop);

  /// The requests of one warp. Lanes that reach one instruction for the nth time share a request.
  /// Every buffer starts on a multiple of 256 bytes, as on a GPU.
  std::vector<WarpRequest> requests(const Launch& launch, const Dim3& block, int warp) const;

 private:
  std::shared_ptr<void> library_;
  void* trace_thread_ = nullptr;
};

}  // namespace stenciltune::core
