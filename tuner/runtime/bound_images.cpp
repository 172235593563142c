#include "runtime/bound_images.hpp"

#include <algorithm>

#include "runtime/context.hpp"
#include "runtime/scratch.hpp"

namespace stenciltune::core {
namespace {

static_assert(static_cast<int>(Type::float16) == static_cast<int>(ElementType::half) &&
              static_cast<int>(Type::bfloat16) == static_cast<int>(ElementType::bfloat16));

/// More than any GPU addresses, and little enough that no offset overflows.
constexpr std::int64_t max_span = std::int64_t{1} << 56;

void check_count(const char* what, const char* further, std::size_t given,
                 const std::vector<ImageSpec>& images) {
  if (given == images.size()) return;
  const auto flat =
      std::ranges::count_if(images, [](const ImageSpec& image) { return image.shape().is_flat(); });
  refuse("the stencil has {} {}{}{}, not {}", images.size(), what, images.size() == 1 ? "" : "s",
         flat > 0 ? fmt::format(" with its {}", further) : "", given);
}

Size job_size(const Stencil& stencil, Views inputs, Views outputs, const LaunchExtras& extras) {
  if (extras.size) return *extras.size;
  std::vector<Size> sizes;
  sizes.reserve(inputs.size() + outputs.size());
  for (const auto& views : {inputs, outputs}) {
    for (std::size_t i = 0; i < views.size(); ++i) check_size(sizes.emplace_back(views[i].size));
  }
  const auto size = job_size_from(stencil, sizes);
  if (!size) refuse("no image shows the job's size, so the launch has to give it");
  return *size;
}

}  // namespace

int checked_steps(const Stencil& stencil, int wanted) {
  if (wanted < 0 || wanted > max_steps)
    refuse("steps must be from 1 to {}, not {}", max_steps, wanted);
  if (wanted > 1 && !stencil.has_feeds())
    refuse("{} steps need an output that Feeds an input", wanted);
  return wanted == 0 ? stencil.steps : wanted;
}

BoundImages::BoundImages(const Pipeline& pipeline, Views inputs, Views outputs,
                         const LaunchOptions& options, const LaunchExtras& extras,
                         bool has_partial_totals)
    : stencil_(pipeline.stencil()),
      has_partial_totals_(has_partial_totals),
      first_step_(extras.first_step),
      scratch_(reinterpret_cast<std::uint64_t>(options.scratch)) {
  check_count("input", "tables", inputs.size(), stencil_.inputs);
  check_count("output", "reductions", outputs.size(), stencil_.outputs);
  job_ = {job_size(stencil_, inputs, outputs, extras), checked_steps(stencil_, options.steps)};
  check_size(job_.size);
  check_steps(job_.steps, first_step_);
  for (const auto& [name, pitch] : extras.channel_pitches) image_named(stencil_, name);
  bound_.reserve(inputs.size() + outputs.size());
  for (std::size_t slot = 0; slot < inputs.size() + outputs.size(); ++slot) {
    const bool is_output = slot >= inputs.size();
    const auto& view = is_output ? outputs[slot - inputs.size()] : inputs[slot];
    const auto pitch = extras.channel_pitches.find(stencil_.image_in_slot(slot).name);
    check_shape(slot, view);
    bind(slot, view, pitch == extras.channel_pitches.end() ? 0 : pitch->second);
    for (std::size_t other = 0; is_output && other < slot; ++other) {
      if (overlap(bound_[other], bound_[slot]))
        refuse("{} overlaps {}; a stencil cannot work in place", name_at(slot), name_at(other));
    }
  }
  const auto needed = scratch_ == 0 ? 0 : most_scratch_bytes(pipeline, job_);
  if (needed == 0) scratch_ = 0;
  if (scratch_ != 0) check_scratch(options, needed);
}

void BoundImages::check_shape(std::size_t slot, const View& view) const {
  const auto& image = stencil_.image_in_slot(slot);
  const auto type = static_cast<ElementType>(view.type);
  if (view.data == nullptr) refuse("{} is a null pointer", name_at(slot));
  if (!serves_as(type, image.type) ||
      (type == ElementType::boolean && type != image.type && slot >= stencil_.inputs.size()))
    refuse("{} must be {}, not {}", name_at(slot), to_string(image.type), to_string(type));
  const auto wanted =
      image.is_table() ? Size{std::clamp<std::int64_t>(view.size.width, 1, host::max_table_length)}
                       : image.stored_size(job_.size, job_.steps);
  if (view.size != wanted) {
    refuse("{} is {}, but must be {}{}", name_at(slot), to_string(view.size), to_string(wanted),
           why_this_size(image, job_.size, job_.steps));
  }
  if (view.channels != 0 && view.channels != image.shape().channels)
    refuse("{} has {} channel(s), not {}", name_at(slot), view.channels, image.shape().channels);
}

void BoundImages::bind(std::size_t slot, const View& view, std::int64_t channel_pitch) {
  const auto type = stencil_.image_in_slot(slot).type;
  const auto shape = stencil_.image_in_slot(slot).shape();
  const auto& size = view.size;
  const auto pitch_over = [&](const char* what, std::int64_t given, std::int64_t count,
                              std::int64_t least, std::int64_t dense) {
    if (given == 0 || count == 1) return dense;
    if (given < least) {
      refuse(
          "{} has a {} pitch of {} bytes, less than a {}'s {}; copy a flipped or transposed view",
          name_at(slot), what, given, what, least);
    }
    if (given > max_span / count)
      refuse("{} has a {} pitch of {} bytes, which no GPU can hold", name_at(slot), what, given);
    return given;
  };
  const bool is_partial = has_partial_totals_ && stencil_.image_in_slot(slot).is_reduction();
  const auto row = size.width * shape.pixel_bytes() * (is_partial ? kernel::partial_words : 1);
  auto& bound = bound_.emplace_back(Bound{{.length = size.width}, size, row, shape.planes()});
  auto& place = bound.place;
  place.address = reinterpret_cast<std::uint64_t>(view.data);
  place.row_pitch = pitch_over("row", view.row_pitch, size.height, row, row);
  // A view of one row still gives the pitch that its planes default to.
  const auto dense_plane = size.height == 1 && size.depth > 1
                               ? pitch_over("row", view.row_pitch, size.depth, row, row)
                               : place.row_pitch * size.height;
  place.plane_pitch = pitch_over("plane", view.plane_pitch == 0 ? dense_plane : view.plane_pitch,
                                 size.depth, bound.plane_bytes(), dense_plane);
  // Likewise, a view of one plane or row still gives the pitch that its channels default to.
  if (shape.is_planar) {
    const auto usual_plane =
        view.plane_pitch != 0 ? view.plane_pitch : std::max(view.row_pitch, row) * size.height;
    const auto usual = size.depth > 1 ? place.plane_pitch * size.depth : usual_plane;
    place.channel_pitch = pitch_over("channel", channel_pitch != 0 ? channel_pitch : usual,
                                     bound.planes, bound.channel_bytes(), 0);
  }

  const std::uint64_t offsets = place.address | (size.height > 1 ? place.row_pitch : 0) |
                                (size.depth > 1 ? place.plane_pitch : 0) | place.channel_pitch |
                                full_alignment;
  const auto alignment = static_cast<int>(offsets & -offsets);
  if (alignment < size_of(type)) {
    refuse("the address and pitches of {} must be multiples of {} bytes, the size of a {}",
           name_at(slot), size_of(type), to_string(type));
  }
  if (shape.axes[0]) job_.alignment = std::min(job_.alignment, alignment);
}

void BoundImages::check_scratch(const LaunchOptions& options, std::uint64_t needed) const {
  if (options.scratch_bytes < needed)
    refuse("the scratch memory has {} bytes, and this job needs {}", options.scratch_bytes, needed);
  if (scratch_ % full_alignment != 0)
    refuse("the scratch memory must be aligned to {} bytes", full_alignment);
  for (std::size_t slot = 0; slot < bound_.size(); ++slot) {
    if (scratch_ < bound_[slot].end() && place(slot).address < scratch_ + needed)
      refuse("the scratch memory overlaps {}", name_at(slot));
  }
}

bool BoundImages::overlap(const Bound& a, const Bound& b) {
  if (a.place.address > b.place.address) return overlap(b, a);
  const auto& low = a.place;
  const auto& high = b.place;
  if (a.end() <= high.address) return false;
  // Regions side by side in one image take turns, by rows or by planes, and share no byte.
  const auto take_turns = [&](std::int64_t ImagePlace::*pitch, std::int64_t low_bytes,
                              std::int64_t high_bytes) {
    const auto period = low.*pitch;
    const auto offset = static_cast<std::int64_t>((high.address - low.address) % period);
    const auto lines_up = [&](const ImagePlace& place) {
      return place.*pitch == period && place.plane_pitch % period == 0 &&
             place.channel_pitch % period == 0;
    };
    return lines_up(low) && lines_up(high) && offset >= low_bytes && offset + high_bytes <= period;
  };
  return !take_turns(&ImagePlace::plane_pitch, a.plane_bytes(), b.plane_bytes()) &&
         !take_turns(&ImagePlace::row_pitch, a.row_bytes, b.row_bytes);
}

std::optional<int> BoundImages::device(CUstream stream) const {
  std::optional<int> found;
  for (std::size_t slot = 0; slot < bound_.size() + (scratch_ != 0 ? 1 : 0); ++slot) {
    const auto name = [&] { return slot < bound_.size() ? name_at(slot) : "the scratch memory"; };
    const auto address = slot < bound_.size() ? place(slot).address : scratch_;
    const auto kind = kind_of_memory(address);
    if (!kind.is_known && !may_belong_to_graph(address, stream))
      refuse("{} is host memory, or has been freed; it must be in GPU memory", name());
    if (found && kind.device && kind.device != found)
      refuse("{} is on GPU {}, but the images before it are on GPU {}", name(), *kind.device,
             *found);
    if (kind.device) found = kind.device;
  }
  return found;
}

std::string BoundImages::name_at(std::size_t slot) const {
  return title_of(stencil_.image_in_slot(slot), slot < stencil_.inputs.size());
}

}  // namespace stenciltune::core
