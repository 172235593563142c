#include "stencil/schedule/launch_plan.hpp"
#include "stencil/schedule/wide_layout.hpp"

#include <algorithm>
#include <set>

namespace stenciltune::core {
namespace {

host::KernelPlan shape_of(const Group& group, const Policy& policy) {
  if (group.term) return wide_kernel_plan(group, policy);
  const auto tiling = tiling_of(group, policy);
  return {.block = {static_cast<unsigned>(policy.block_size_x),
                    static_cast<unsigned>(policy.block_size_y),
                    static_cast<unsigned>(policy.block_size_z)},
          .shared_bytes = static_cast<unsigned>(shared_bytes_of(group, policy)),
          .scale = group.stencil.grid,
          .cells = {tiling.run * tiling.repeats, tiling.across,
                    policy.strip_length > 0 ? policy.strip_length : tiling.along},
          .strip_length = policy.strip_length,
          .extra_runs = policy.realign - tiling.edge_lanes(),
          .extra_rows = -tiling.edge_rows(),
          .owning_lanes = tiling.owning_lanes(),
          .owned_rows = tiling.owned_rows(),
          .starts_early = policy.start_early != 0,
          .images = {}};
}

/// An output keeps its values for one more pass for each output that they are handed on to.
std::vector<host::OutputPlan> output_plans(const Pipeline& pipeline, int fused_steps) {
  const auto& outputs = pipeline.stencil().outputs;
  std::vector<host::OutputPlan> plans(outputs.size());
  for (int i = 0; i < std::ssize(plans); ++i) {
    plans[i].feeds = outputs[i].feeds.value_or(-1);
    plans[i].copies = fused_steps == 1 ? pipeline.input_handed_on(i) : -1;
  }
  for (int i = 0; i < std::ssize(plans); ++i) {
    auto origin = plans.begin() + i;
    while (origin != plans.end() && origin->copies >= 0)
      origin = std::ranges::find(plans, origin->copies, &host::OutputPlan::feeds);
    if (origin != plans.end() && origin->feeds >= 0) origin->spares.push_back(i);
  }
  return plans;
}

host::Stored passes_that_store(const Stencil& stencil, const host::OutputPlan& plan,
                               const ImageSpec& port) {
  using enum host::Stored;
  if (plan.copies >= 0) return stencil.has_margin() ? at_both_ends : in_last_pass;
  return port.is_optional && plan.feeds < 0 ? in_last_pass : always;
}

/// Gives the stages that pass between kernels their images. One serves again after its last reader.
class ImageFinder {
 public:
  ImageFinder(const Pipeline& pipeline, int form, const LaunchPlan& plan)
      : pipeline_(pipeline),
        form_(form),
        plan_(plan),
        holders_(pipeline.stage_images().size(), unused) {}

  std::vector<host::ImageShape> used_room() const {
    auto room = pipeline_.stage_images();
    for (std::size_t i = 0; i < room.size(); ++i)
      room[i].element_bytes *= holders_[i] == unused ? 0 : 1;
    return room;
  }

  /// For the kernel that starts at `level`.
  ImageRef image_for(int image, const ImageSpec& port, int level) {
    const auto& stencil = pipeline_.stencil();
    if (const int output = image - pipeline_.first_output(form_); output >= 0) {
      return {ImageSet::outputs, output, stencil.outputs[output].shape(), port.sampling.plane,
              homes_.contains(output) ? host::Stored::never
                                      : passes_that_store(stencil, plan_.outputs[output], port)};
    }
    if (!pipeline_.is_stage(form_, image))
      return {ImageSet::inputs, image, port.shape(), port.sampling.plane};
    if (const int home = pipeline_.home_of(form_, image); home >= 0) {
      homes_.insert(home);
      return {ImageSet::outputs, home, port.shape()};
    }
    const auto is_free = [&](std::size_t i) {
      return pipeline_.stage_images().at(i).scale == port.scale &&
             (holders_[i] == unused || pipeline_.last_reader(form_, holders_[i]) < level);
    };
    std::size_t index = std::find(holders_.begin(), holders_.end(), image) - holders_.begin();
    if (index == holders_.size()) {
      for (index = 0; !is_free(index);) ++index;
    }
    holders_[index] = image;
    return {ImageSet::stages, static_cast<int>(index), port.shape()};
  }

 private:
  static constexpr int unused = -1;
  const Pipeline& pipeline_;
  int form_;
  const LaunchPlan& plan_;
  std::set<int> homes_;  ///< The outputs that hold a stage.
  std::vector<int> holders_;
};

}  // namespace

LaunchPlan launch_plan(const Pipeline& pipeline, const Schedule& schedule) {
  const auto& stencil = pipeline.stencil();
  const auto& first = schedule.front().policy;
  LaunchPlan plan{schedule.front().group->stencil.dimensions,
                  schedule.front().group->stencil.channels,
                  schedule.front().group->stencil.planes,
                  first.fused_steps,
                  stencil.reduction_count(),
                  output_plans(pipeline, first.fused_steps),
                  {},
                  {}};
  ImageFinder finder(pipeline, pipeline.form_of(first), plan);
  int level = 0;
  for (const auto& [group, policy] : schedule) {
    auto& images = plan.kernels.emplace_back(shape_of(*group, policy)).images;
    const auto add = [&](const std::vector<int>& numbers, const std::vector<ImageSpec>& ports) {
      for (std::size_t i = 0; i < numbers.size(); ++i)
        images.push_back(finder.image_for(numbers[i], ports[i], level));
    };
    add(group->sources, group->stencil.inputs);
    add(group->results, group->stencil.outputs);
    add(group->looked_up, group->stencil.looked_up);
    if (group->stencil.reduction_count() > 0)
      images.push_back({ImageSet::tallies, 0, {.axes = {}}});
    level += group->level_count();
  }
  plan.stage_images = finder.used_room();
  return plan;
}

std::string parameter_buffer(const LaunchPlan& plan, ElementType compute_type,
                             std::span<const Argument> arguments) {
  constexpr std::size_t alignment = 8;
  std::string bytes(host::arguments_offset(plan), '\0');
  if (arguments.empty()) bytes.resize(bytes.size() + alignment);  // An empty struct takes room too.
  for (const auto& argument : arguments) {
    const auto type = argument.passed_type(compute_type);
    auto position = bytes.size();
    bytes.resize(round_up(position + argument.values.size() * size_of(type), alignment));
    for (const double value : argument.values) {
      store_element(type, value, &bytes[position]);
      position += size_of(type);
    }
  }
  return bytes;
}

}  // namespace stenciltune::core
