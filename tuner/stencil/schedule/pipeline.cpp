#include "stencil/schedule/pipeline.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "stencil/lower/channels.hpp"
#include "stencil/lower/copies.hpp"
#include "stencil/lower/grid.hpp"
#include "stencil/lower/inline_stages.hpp"
#include "stencil/lower/wide_terms.hpp"
#include "stencil/model/window_stages.hpp"

namespace stenciltune::core {
namespace {

bool is_quick_to_compile(const Stencil& unrolled) {
  constexpr std::int64_t most_nodes = 3000;
  auto nodes = bulk_of(unrolled.graph, unrolled.compute_type);
  for (const auto& stage : unrolled.stages) nodes += bulk_of(stage.graph, unrolled.compute_type);
  return nodes <= most_nodes;
}

}  // namespace

Pipeline::Pipeline(Stencil stencil, bool tries_all)
    : stencil_(std::move(stencil)), handed_on_(inputs_handed_on(stencil_)) {
  add_forms(stencil_);
  tried_forms_ = static_cast<int>(forms_.size());
  if (!stencil_.unrolled) return;
  try {
    add_forms(*stencil_.unrolled);
  } catch (const Error&) {
    return;  // With its channels written out, it is past a limit.
  }
  if (tries_all || is_quick_to_compile(*stencil_.unrolled))
    tried_forms_ = static_cast<int>(forms_.size());
}

void Pipeline::add_forms(const Stencil& stencil) {
  const auto resolved = with_channels_resolved(stencil);
  add_form(resolved, false);
  if (const auto inlined = with_stages_inlined(resolved)) add_form(*inlined, true);
}

int Pipeline::form_of(const Policy& policy) const {
  const auto distance = [&](const Form& form) {
    return std::pair(form.is_whole != (policy.whole_windows != 0),
                     form.is_inlined != (policy.inline_stages != 0));
  };
  return static_cast<int>(std::ranges::min_element(forms_, {}, distance) - forms_.begin());
}

Policy Pipeline::in_form(Policy policy, int form) const {
  policy.whole_windows = forms_[form].is_whole ? 1 : 0;
  policy.inline_stages = forms_[form].is_inlined ? 1 : 0;
  return policy;
}

void Pipeline::add_form(Stencil stencil, bool is_inlined) {
  Form form{.is_whole = has_wide_windows(stencil), .is_inlined = is_inlined};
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
  for (const auto& level : levels) {
    const auto& kernel = form.levels.emplace_back(with_term_apart(on_grid(level))).stencil;
    if (kernel.kernel_images() > max_kernel_images) {
      refuse("'{}' needs a kernel with {} images or planar channels, past the limit of {}",
             level.names.back(), kernel.kernel_images(), max_kernel_images);
    }
  }
  make_room_for_stages(stencil, levels, form);
  forms_.push_back(std::move(form));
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
  auto& [is_lowered, all] = *forms_[form].lowered;
  std::call_once(is_lowered, [&, &all = all] {
    for (const auto& level : forms_[form].levels) all.emplace_back(level, level_count(form) == 1);
  });
  if (count == 1) return all[first_level];
  const std::lock_guard lock(mutex_);
  if (const auto found = fused_.find({form, first_level, count}); found != fused_.end())
    return found->second;
  std::vector<const Group*> levels(count);
  for (int i = 0; i < count; ++i) levels[i] = &all[first_level + i];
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
    auto volume = stencil_.unrolled ? *stencil_.unrolled : stencil_;
    volume.dimensions = 3;
    volume_ = std::make_unique<const Pipeline>(std::move(volume));
  }
  return &volume_->group(volume_->form_of(in_form({}, form)), 0, count);
}

int Pipeline::longest_group(int form, int first_level, int limit) const {
  int count = 1;
  const auto& first = group(form, first_level, 1);
  const auto may_join = [&](const Group& next) {
    return next.stencil.grid == first.stencil.grid && !next.term && !first.term;
  };
  while (count < std::min(limit, level_count(form) - first_level) &&
         may_join(group(form, first_level + count, 1)))
    ++count;
  while (!group(form, first_level, count).can_fuse_levels()) --count;
  return count;
}

}  // namespace stenciltune::core
