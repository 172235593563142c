#pragma once

#include "runtime/bound_images.hpp"
#include "runtime/kernel_checks.hpp"
#include "runtime/scratch.hpp"

namespace stenciltune::core {

/// One configuration of a stencil, loaded on one GPU and planned for one job. Many threads may use
/// it at once. It must not outlive its problem.
class Launcher {
 public:
  /// A context on that GPU must be current.
  Launcher(const Pipeline& pipeline, const KernelChecks::Ready& ready, const Job& job);

  /// A context on the kernel's GPU must be current.
  void enqueue(const BoundImages& images, CUstream stream, const LaunchOptions& options) const;

 private:
  std::string parameter_with(const LaunchOptions& options) const;

  const Stencil& stencil_;
  LaunchPlan plan_;
  std::string default_parameter_;
  ScratchLayout scratch_;
  std::uint64_t scratch_bytes_;
  std::vector<CUfunction> kernels_;
  bool can_start_early_;
};

/// The stencil's arguments, with a launch's values in place of the defaults. Refuses a wrong one.
std::vector<Argument> arguments_with(const Stencil& stencil, const LaunchOptions& options);

}  // namespace stenciltune::core
