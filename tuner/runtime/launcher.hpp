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

  /// The place of an input, or past those of an output.
  using Places = std::function<ImagePlace(std::size_t)>;
  /// For images that are known to be right. A job that pauses needs `options.scratch`.
  void enqueue(const Places& places, const host::Steps& steps, CUstream stream,
               const LaunchOptions& options) const;
  ImagePlace place_of(const ImageRef& image, const Places& places, CUdeviceptr scratch) const;
  const Stencil& stencil() const { return stencil_; }
  const LaunchPlan& plan() const { return plan_; }
  std::uint64_t scratch_bytes() const { return scratch_bytes_; }

 private:
  std::string parameter_with(const LaunchOptions& options) const;

  const Stencil& stencil_;
  host::Extent size_;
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
