#pragma once

#include <cmath>
#include <vector>

#include "problem/problem.hpp"
#include "stencil/schedule/demand.hpp"

namespace stenciltune::core {

inline constexpr int instructions_of_slow_operation = 14;

/// The blocks that a multiprocessor has room for.
int resident_blocks(int warps, double registers, std::int64_t shared_bytes, const Gpu& gpu);

// The two kinds of feature.
inline float log_of(double value) { return std::log(static_cast<float>(value)); }
inline float flag(bool is_set) { return is_set ? 1 : 0; }

/// What simple formulas give for a quantity, and the features that a network corrects them by.
struct Guess {
  /// They overlap, as arithmetic and traffic do. The whole is the root of the sum of their squares.
  std::vector<double> parts;
  std::vector<float> features;
};

/// What one launch asks of one multiprocessor.
struct Occupation {
  double blocks;
  int resident;         ///< Of those blocks, at once.
  int warps;            ///< A block.
  double instructions;  ///< A warp's, as are its `waits` for memory.
  double waits;
  double bytes;
};

/// In microseconds: issuing instructions, the warps' own latency, traffic, and the launch.
Guess time_of_pass(const Occupation& pass, std::vector<float> features);

/// What the cost model knows of one kernel. After a change here, run `bench/cost_model/fit.py`.
class KernelFeatures {
 public:
  KernelFeatures(const Group& group, const Policy& policy);

  Guess registers() const;
  Guess compile_seconds() const;
  /// Microseconds a step. `launch` may differ from the kernel's policy in what leaves its source
  /// the same, such as the strip's length.
  Guess time(const Policy& launch, double registers, const Gpu& gpu, const Job& job) const;

 private:
  const Group& group_;
  Tiling tiling_;
  Demand demand_;
  int most_registers_;
  double instructions_;  ///< A warp's, for one tile.
  std::vector<float> features_;
};

}  // namespace stenciltune::core
