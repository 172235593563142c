#include "stencil/schedule/pipeline.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "stencil/lower/channels.hpp"
#include "stencil/lower/copies.hpp"
#include "stencil/lower/grid.hpp"
#include "stencil/lower/inline_stages.hpp"

namespace stenciltune::core {

Pipeline::Pipeline(Stencil stencil)
    : stencil_(std::move(stencil)), handed_on_(inputs_handed_on(stencil_)) {
  const auto resolved = with_channels_resolved(stencil_);
  add_form(resolved);
  if (const auto inlined = with_stages_inlined(resolved)) add_form(*inlined);
}

void Pipeline::add_form(Stencil stencil) {
  auto& form = forms_.emplace_back();
  form.kept_stages = stages_kept_in_outputs(stencil);
  for (std::size_t i = 0; i < stencil.outputs.size(); ++i) {
    auto& output = stencil.outputs[i];
    const bool serves_no_step = stencil.has_feeds() && !output.feeds && !output.is_reduction();
    output.is_optional = serves_no_step || handed_on_[i] >= 0 || form.kept_stages[i] >= 0;
  }
  const auto levels = split_into_levels(stencil);
  const auto count = static_cast<int>(levels.size());
  form.first_output = stencil.readable_images();
  form.last_readers.resize(form.first_output + stencil.outputs.size(), count);
  for (int level = 0; level < count; ++level) {
    for (const int image : levels[level].sources) form.last_readers[image] = level;
  }
  make_room_for_stages(stencil, levels, form);
  for (const auto& level : levels) {
    const auto& group =
        *form.levels.emplace_back(std::make_unique<Group>(on_grid(level), count == 1));
    if (group.image_count() > max_kernel_images) {
      refuse("'{}' needs a kernel with {} images or planar channels, past the limit of {}",
             group.names.back(), group.image_count(), max_kernel_images);
    }
  }
}

void Pipeline::make_room_for_stages(const Stencil& stencil, const std::vector<Level>& levels,
                                    const Form& form) {
  // A kernel reads stages that are live where it starts, and writes those that are where it ends.
  std::map<Scale, std::vector<int>> live_after;
  std::map<Scale, int> pixel_bytes;
  for (const auto& room : stage_images_) pixel_bytes[room.scale] = room.element_bytes;
  for (int level = 0; level < std::ssize(levels); ++level) {
    for (const int image : levels[level].results) {
      if (image >= form.first_output) continue;
      const auto shape = stencil.image(image).shape();
      auto& live = live_after.try_emplace(shape.scale, levels.size() + 1).first->second;
      for (int i = level; i < form.last_readers[image]; ++i) ++live[i];
      pixel_bytes[shape.scale] = std::max(pixel_bytes[shape.scale], shape.pixel_bytes());
    }
  }
  for (auto& [scale, live] : live_after) {
    std::sort(live.rbegin(), live.rend());
    for (auto count = std::ranges::count(stage_images_, scale, &host::ImageShape::scale);
         count < live[0] + live[1]; ++count)
      stage_images_.push_back({.scale = scale});
  }
  for (auto& room : stage_images_) room.element_bytes = pixel_bytes[room.scale];
}

int Pipeline::home_of(int form, int stage) const {
  const auto& stages = forms_[form].kept_stages;
  const auto found = std::ranges::find(stages, stage);
  return found == stages.end() ? -1 : static_cast<int>(found - stages.begin());
}

const Group& Pipeline::group(int form, int first_level, int count) const {
  const auto& all = forms_[form].levels;
  if (count == 1) return *all[first_level];
  const std::lock_guard lock(mutex_);
  if (const auto found = fused_.find({form, first_level, count}); found != fused_.end())
    return found->second;
  std::vector<const Group*> levels(count);
  for (int i = 0; i < count; ++i) levels[i] = all[first_level + i].get();
  const auto is_read_later = [&](int image) {
    return last_reader(form, image) >= first_level + count;
  };
  return fused_
      .try_emplace({form, first_level, count}, levels, is_read_later, count == level_count(form))
      .first->second;
}

const Group* Pipeline::as_volume(int form) const {
  const int count = level_count(form);
  if (stencil_.dimensions == 3 || longest_group(form, 0, count) < count) return nullptr;
  const auto& whole = group(form, 0, count);
  const auto is_scaled = [](const ImageSpec& image) { return image.scale != Scale{}; };
  if (!whole.can_fuse_steps() || std::ranges::any_of(stencil_.inputs, is_scaled) ||
      std::ranges::any_of(stencil_.outputs, is_scaled))
    return nullptr;
  const std::lock_guard lock(mutex_);
  if (!volume_) {
    auto volume = stencil_;
    volume.dimensions = 3;
    volume_ = std::make_unique<const Pipeline>(std::move(volume));
  }
  return &volume_->group(form, 0, count);
}

int Pipeline::longest_group(int form, int first_level, int limit) const {
  int count = 1;
  const auto grid_of = [&](int index) { return group(form, first_level + index, 1).stencil.grid; };
  while (count < std::min(limit, level_count(form) - first_level) && grid_of(count) == grid_of(0))
    ++count;
  while (!group(form, first_level, count).can_fuse_levels()) --count;
  return count;
}

}  // namespace stenciltune::core
