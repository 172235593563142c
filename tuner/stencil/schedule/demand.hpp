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
  /// What its windows span. The compiler is slow to drop the many that a long star never reads.
  std::int64_t window_words = 0;
  /// The rows that it keeps from one tile to the next with their halos, as a box needs them.
  std::int64_t history_words = 0;
};
Demand demand_of(const Group& group, const Policy& policy);

/// What its cap, or the size of its block, leaves a thread.
int most_registers(const Policy& policy);

}  // namespace stenciltune::core
