#include "api/internals.hpp"

#include <algorithm>
#include <cstring>

#include "api/state.hpp"
#include "cuda/device.hpp"
#include "runtime/context.hpp"
#include "search/budget.hpp"
#include "stencil/gradient/adjoint.hpp"
#include "stencil/gradient/argument_tables.hpp"
#include "stencil/gradient/print_config.hpp"
#include "stencil/model/reference.hpp"

namespace stenciltune {
namespace {

bool uses_depth(const core::Graph& graph) {
  for (core::NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].is(core::Coordinate::z) || graph[id].is(core::Coordinate::depth)) return true;
  }
  return false;
}

bool keeps_images_apart(const core::Stencil& stencil) {
  const auto varies_by_image = [](const core::ImageSpec& input) {
    return input.axes[2] && !input.has_all_axes();
  };
  return stencil.dimensions == 2 && stencil.reduction_count() == 0 && !uses_depth(stencil.graph) &&
         std::ranges::none_of(stencil.stages, uses_depth, &core::Stage::graph) &&
         std::ranges::none_of(stencil.inputs, varies_by_image);
}

std::string_view bytes_of(const View& view) {
  const auto elements = core::cell_count(view.size) * view.channels;
  return {static_cast<const char*>(view.data),
          static_cast<std::size_t>(elements * size_of(static_cast<core::ElementType>(view.type)))};
}

void* writable(const View& view) { return const_cast<void*>(view.data); }

void run_through_gpu(const Stencil& stencil, Views inputs, Views outputs,
                     const LaunchOptions& options, const LaunchExtras& extras) {
  const core::ContextScope context(std::nullopt);
  const core::Stream stream;
  std::vector<core::DeviceMemory> memory;
  const auto on_gpu = [&](Views views, bool copies) {
    std::vector<View> moved;
    for (std::size_t i = 0; i < views.size(); ++i) {
      const auto address = memory.emplace_back(bytes_of(views[i]).size()).address();
      if (copies) stream.upload(address, bytes_of(views[i]));
      moved.emplace_back(views[i]).data = std::bit_cast<void*>(address);
    }
    return moved;
  };
  const auto sources = on_gpu(inputs, true);
  const auto results = on_gpu(outputs, stencil.description().leaves_margin);
  stencil.launch_with(sources, results, stream.get(), options, extras);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    core::check(core::driver().cuMemcpyDtoHAsync(writable(outputs[i]),
                                                 std::bit_cast<CUdeviceptr>(results[i].data),
                                                 bytes_of(outputs[i]).size(), stream.get()),
                "copying from the GPU");
  }
  stream.wait();
}

void run_by_reference(core::Stencil stencil, const core::BoundImages& images, Views inputs,
                      Views outputs, const LaunchOptions& options) {
  stencil.arguments = core::arguments_with(stencil, options);
  stencil.first_step = images.first_step();
  std::vector<core::Pixels> sources;
  std::vector<core::Pixels> results;
  results.reserve(outputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    sources.emplace_back(bytes_of(inputs[i]));
    if (stencil.inputs[i].is_table()) stencil.inputs[i].table_length = inputs[i].size.width;
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) results.emplace_back(bytes_of(outputs[i]));
  core::run_reference(stencil, images.job().size, images.job().steps, sources, results);
  for (std::size_t i = 0; i < outputs.size(); ++i)
    std::memcpy(writable(outputs[i]), results[i].data(), results[i].size());
}

}  // namespace

Traits Internals::traits(const Stencil& stencil) {
  auto& state = *stencil.state_;
  Traits traits{core::to_text(*state.config().document, 2), {}, {}, {}};
  if (state.variant(0).stencil == nullptr) return traits;
  const auto& model = state.model(0);
  for (const auto& output : model.outputs) {
    traits.feeds.push_back(output.feeds.value_or(-1));
    traits.reductions.push_back(core::to_string(output.reduction));
  }
  for (const auto& argument : model.arguments)
    traits.argument_types.push_back(static_cast<Type>(argument.type));
  traits.keeps_images_apart = keeps_images_apart(model);
  traits.wide_extent = core::wide_extent(model);
  return traits;
}

SearchLimits Internals::limits(const Stencil& stencil, const std::string& budget) {
  const auto found =
      budget.empty() ? core::read_budget(stencil.state_->config()) : core::parse_budget(budget);
  return {found.seconds, found.candidates};
}

void Internals::check_arguments(const Stencil& stencil, const LaunchOptions& options) {
  core::arguments_with(stencil.state_->model(0), options);
}

void Internals::check_launch(const Stencil& stencil, Views inputs, Views outputs,
                             const LaunchOptions& options, const LaunchExtras& extras) {
  const auto& problem = stencil.state_->launchable(stencil.state_->variant_for(inputs, outputs));
  const core::BoundImages checked(problem.pipeline(), inputs, outputs, options, extras);
  core::arguments_with(problem.stencil(), options);
}

AdjointConfigs Internals::adjoint(const Stencil& stencil, int channels, Size size,
                                  const std::vector<std::string>& wanted,
                                  const std::vector<std::string>& seeded) {
  const auto adjoint = core::adjoint_of(stencil.state_->model(channels), {wanted, seeded, size});
  const auto name = stencil.description().name + "_adjoint";
  AdjointConfigs configs;
  for (const auto& program : adjoint.programs)
    configs.programs.push_back(core::print_config(program, name));
  if (adjoint.ties) configs.ties = core::print_config(*adjoint.ties, name);
  return configs;
}

std::string Internals::with_argument_tables(const Stencil& stencil, int channels,
                                            const std::vector<std::pair<int, Type>>& arguments) {
  std::vector<std::pair<int, core::ElementType>> tables;
  tables.reserve(arguments.size());
  for (const auto& [index, type] : arguments)
    tables.emplace_back(index, static_cast<core::ElementType>(type));
  return core::print_config(core::with_argument_tables(stencil.state_->model(channels), tables),
                            stencil.description().name);
}

void Internals::run_on_host(const Stencil& stencil, Views inputs, Views outputs,
                            const LaunchOptions& options, const LaunchExtras& extras,
                            bool may_use_gpu) {
  const auto& problem = stencil.state_->launchable(stencil.state_->variant_for(inputs, outputs));
  const core::BoundImages images(problem.pipeline(), inputs, outputs, options, extras);
  if (may_use_gpu && core::has_gpu())
    return run_through_gpu(stencil, inputs, outputs, options, extras);
  run_by_reference(problem.stencil(), images, inputs, outputs, options);
}

}  // namespace stenciltune
