#pragma once

#include "stencil/schedule/tiling.hpp"

namespace stenciltune::core {

/// What a thread needs besides its demand, for addresses and counters.
inline constexpr int overhead_registers = 25;

/// Estimates for one thread.
struct Demand {
  std::int64_t registers;
  std::int64_t operations;           ///< In its compiled code.
  std::int64_t unrolled_operations;  ///< Before the compiler drops what the warm-up does not need.
};
Demand demand_of(const Group& group, const Policy& policy);

}  // namespace stenciltune::core
