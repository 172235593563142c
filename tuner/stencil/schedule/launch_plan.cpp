#include "stencil/schedule/launch_plan.hpp"

#include <algorithm>

namespace stenciltune::core {
namespace {

host::KernelPlan shape_of(const Group& group, const Policy& policy) {
  const auto tiling = tiling_of(group, policy);
  return {.block = {static_cast<unsigned>(policy.block_size_x),
                    static_cast<unsigned>(policy.block_size_y),
                    static_cast<unsigned>(policy.block_size_z)},
          .shared_bytes = static_cast<unsigned>(shared_bytes_of(group, policy)),
          .scale = group.stencil.grid,
          .cells = {tiling.run * tiling.repeats, tiling.across,
                    policy.strip_length > 0 ? policy.strip_length : tiling.along},
          .strip_length = policy.strip_length,
          .extra_runs = policy.realign,
          .owning_lanes = tiling.owning_lanes(),
          .owning_across = tiling.owning_across(),
          .images = {}};
}

/// Gives the stages that pass between kernels their images. One serves again after its last reader.
class ImageFinder {
 public:
  ImageFinder(const Pipeline& pipeline, int form)
      : pipeline_(pipeline), form_(form), holders_(pipeline.stage_images().size(), unused) {}

  std::vector<host::ImageShape> used_room() const {
    auto room = pipeline_.stage_images();
    for (std::size_t i = 0; i < room.size(); ++i)
      room[i].element_bytes *= holders_[i] == unused ? 0 : 1;
    return room;
  }

  /// For the kernel that starts at `level`.
  ImageRef image_for(int image, const ImageSpec& port, int level) {
    const int output = image - pipeline_.first_output(form_);
    if (output >= 0)
      return {ImageSet::outputs, output, pipeline_.stencil().outputs[output].shape(),
              port.sampling.plane};
    if (!pipeline_.is_stage(form_, image))
      return {ImageSet::inputs, image, port.shape(), port.sampling.plane};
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
  std::vector<int> holders_;
};

}  // namespace

LaunchPlan launch_plan(const Pipeline& pipeline, const Schedule& schedule) {
  const auto& stencil = pipeline.stencil();
  const auto& first = schedule.front().policy;
  LaunchPlan plan{stencil.dimensions,
                  schedule.front().group->stencil.channels,
                  pipeline.planes(),
                  first.fused_steps,
                  stencil.reduction_count(),
                  {},
                  {},
                  {}};
  for (const auto& output : stencil.outputs) plan.feeds.push_back(output.feeds.value_or(-1));
  ImageFinder finder(pipeline, first.inline_stages);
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
