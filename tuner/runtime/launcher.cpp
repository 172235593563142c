#include "runtime/launcher.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "cuda/device.hpp"
#include "runtime/context.hpp"

namespace stenciltune::core {
namespace {

void assign(std::vector<Argument>& arguments, const std::string& name,
            const std::vector<double>& values) {
  const auto argument = std::find_if(arguments.begin(), arguments.end(),
                                     [&](const Argument& known) { return known.name == name; });
  if (argument == arguments.end()) {
    std::vector<std::string> names(arguments.size());
    std::transform(arguments.begin(), arguments.end(), names.begin(),
                   [](const Argument& known) { return known.name; });
    refuse("the stencil has no argument {}{}", quote(name), suggest(name, names));
  }
  if (values.size() != argument->values.size())
    refuse("argument '{}' has {} value(s), not {}", name, argument->values.size(), values.size());
  try {
    for (std::size_t i = 0; i < values.size(); ++i)
      argument->values[i] = argument->checked(values[i]);
  } catch (const Error& error) {
    refuse("argument '{}': {}", name, error.what());
  }
}

}  // namespace

std::vector<Argument> arguments_with(const Stencil& stencil, const LaunchOptions& options) {
  auto arguments = stencil.arguments;
  for (const auto& [name, values] : options.arguments) assign(arguments, name, values);
  return arguments;
}

Launcher::Launcher(const Pipeline& pipeline, const KernelChecks::Ready& ready, const Job& job)
    : stencil_(pipeline.stencil()),
      size_(extent_of(job.size)),
      plan_(launch_plan(pipeline, ready.schedule)),
      default_parameter_(parameter_buffer(plan_, stencil_.compute_type, stencil_.arguments)),
      scratch_(stencil_, job, plan_.fused_steps),
      scratch_bytes_(scratch_.offset_of_plan() + host::working_bytes(plan_, size_, job.steps)),
      kernels_(ready.kernels),
      can_start_early_(current_gpu_starts_early()) {}

std::string Launcher::parameter_with(const LaunchOptions& options) const {
  if (options.arguments.empty()) return default_parameter_;
  return parameter_buffer(plan_, stencil_.compute_type, arguments_with(stencil_, options));
}

ImagePlace Launcher::place_of(const ImageRef& image, const Places& places,
                              CUdeviceptr scratch) const {
  if (image.set == ImageSet::inputs) return places(image.index);
  if (image.set == ImageSet::outputs) return places(stencil_.inputs.size() + image.index);
  if (image.set == ImageSet::scratch)
    return host::aligned_place(scratch + scratch_.offset_of_output(image.index), image.shape,
                               size_);
  return host::working_place(plan_, scratch + scratch_.offset_of_plan(), image, size_);
}

void Launcher::enqueue(const BoundImages& images, CUstream stream,
                       const LaunchOptions& options) const {
  enqueue([&](std::size_t slot) { return images.place(slot); },
          {images.job().steps, images.first_step()}, stream, options);
}

void Launcher::enqueue(const Places& places, const host::Steps& steps, CUstream stream,
                       const LaunchOptions& options) const {
  auto parameter = parameter_with(options);
  const StreamMemory borrowed(options.scratch == nullptr ? scratch_bytes_ : 0, stream);
  const auto block = options.scratch == nullptr ? borrowed.address()
                                                : reinterpret_cast<CUdeviceptr>(options.scratch);
  const auto launch = [&](std::size_t index, const Dim3& grid, void* argument, bool starts_early) {
    const auto& kernel = plan_.kernels[index];
    launch_kernel(kernels_[index], grid, kernel.block, kernel.shared_bytes, stream, &argument,
                  starts_early && can_start_early_);
    return true;
  };
  host::run_plan(
      plan_, size_, steps, parameter.data(),
      [&](const ImageRef& image) { return place_of(image, places, block); }, launch);
  if (options.wait) check(driver().cuStreamSynchronize(stream), "running on the GPU");
}

}  // namespace stenciltune::core
