#pragma once

#include "support/random_case.hpp"

namespace stenciltune::core {

// Each fails the current test where a kernel does not give the reference's bits.

/// Where overlapping warps own few of their cells, or a window is large, a small job can take the
/// emulator minutes.
bool is_quick_to_emulate(const RandomCase& tested);
void expect_right_on_emulator(const RandomCase& tested);
void expect_right_on_gpu(const std::vector<std::uint64_t>& seeds);

}  // namespace stenciltune::core
