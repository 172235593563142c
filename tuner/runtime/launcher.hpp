#pragma once

#include "runtime/bound_images.hpp"
#include "runtime/kernel_cache.hpp"
#include "stencil/stencil_problem.hpp"

namespace stenciltune::core {

/// One configuration of a stencil, loaded on one GPU and planned for one job. Many threads may use
/// it at once. It must not outlive its problem.
class Launcher {
 public:
  /// A context on `device` must be current, here and for `enqueue`.
  Launcher(const StencilProblem& problem, const Configuration& configuration, const Job& job,
           const KernelCache& cache, const Gpu& gpu, int device);

  void enqueue(const BoundImages& images, CUstream stream, const LaunchOptions& options) const;

 private:
  std::string parameter_with(const LaunchOptions& options) const;

  const Stencil& stencil_;
  Policy policy_;
  LaunchPlan plan_;
  std::string default_parameter_;
  CUkernel kernel_;
};

}  // namespace stenciltune::core
