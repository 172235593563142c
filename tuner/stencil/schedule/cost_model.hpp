#pragma once

#include "stencil/schedule/cost_features.hpp"
#include "stencil/schedule/schedule.hpp"

namespace stenciltune::core {

/// Estimates for one kernel, fitted to trials on an H100. They only rank cuts and candidates; what
/// is stored is always measured.
class KernelCost {
 public:
  KernelCost(const Group& group, const Policy& policy);

  /// What the compiler gives a thread.
  double registers() const { return registers_; }
  /// On a host that compiles on all its cores at once.
  double compile_seconds() const;
  /// Microseconds a step, with any policy that has the kernel's source.
  double time(const Policy& launch, const Gpu& gpu, const Job& job) const;

 private:
  KernelFeatures features_;
  double registers_;
};

/// These serve a group with a wide window too.
double estimated_time(const ScheduledGroup& kernel, const Gpu& gpu, const Job& job);
double estimated_compile_seconds(const ScheduledGroup& kernel);

}  // namespace stenciltune::core
