#pragma once

#include <vector>

#include "stencil/schedule/fitting.hpp"

namespace stenciltune::core {

inline constexpr Policy plain_policy{.use_registers = 0};

struct RankedPolicy {
  Policy policy;
  /// Its estimated time, raised where it is slow to compile.
  double cost;
};

/// The cost model's choice of up to `count` policies. The first is what an untuned job runs, and
/// the others are the most promising of each kind. Only a group that fuses can have none.
std::vector<RankedPolicy> starting_policies(const Group& group, bool spreads_rows, const Gpu& gpu,
                                            const Job& job, std::size_t count);

/// With the `strip_length` that the cost model likes best.
Policy with_best_strip(const Group& group, const Policy& policy, const Gpu& gpu, const Job& job);

}  // namespace stenciltune::core
