#include "stencil/images.hpp"

#include <algorithm>

#include <utility>
#include "base/error.hpp"
#include "stencil/model/test_values.hpp"
#include "stencil/schedule/parameters.hpp"

namespace stenciltune::core {
namespace {

Buffer image_buffer(const ImageSpec& image, Role role, const Job& job) {
  const auto shape = image.shape();
  const auto size = image.stored_size(job.size, job.steps);
  const std::uint64_t alignment = std::max(job.alignment, shape.element_bytes);
  Rows rows{0, static_cast<std::uint64_t>(size.width) * shape.pixel_bytes(), 0};
  rows.pitch = round_up(rows.length, alignment);
  if (job.is_region) {
    // An odd multiple of the alignment, so that the rows meet every misalignment that it allows.
    rows.pitch = (rows.pitch + 2 * alignment) | alignment;
    rows.offset = 3 * alignment;
  }
  const std::uint64_t count = size.height * size.depth * shape.planes();
  return {image.name, image.type, rows.offset + (count - 1) * rows.pitch + rows.length, role, rows};
}

/// Bands of each kind of value. Half is of any value, which hides the fewest errors.
Pixels test_pixels(ElementType type, std::uint64_t bytes, Reals reals, Random& random) {
  using enum ValueKind;
  const auto last = reals == Reals::finite && is_real(type) ? positive : awkward;
  const std::array bands{any, any, any, binary, binary, positive, last, any};
  const auto count = bytes / size_of(type);
  Pixels pixels(bytes, '\0');
  for (std::uint64_t i = 0; i < count; ++i) {
    store_element(type, test_value(type, bands[i * bands.size() / count], random()),
                  &pixels[i * size_of(type)]);
  }
  return pixels;
}

std::uint32_t buffer_of(const Pipeline& pipeline, const std::vector<Buffer>& buffers,
                        const ImageRef& image) {
  const auto& stencil = pipeline.stencil();
  const auto first = stencil.outputs.begin();
  switch (image.set) {
    case ImageSet::inputs: return image.index;
    case ImageSet::outputs: return stencil.inputs.size() + image.index;
    case ImageSet::stages:
      return buffers.size() - (stencil.reduction_count() > 0 ? 1 : 0) -
             pipeline.stage_images().size() + image.index;
    case ImageSet::tallies: return buffers.size() - 1;
    default:
      return stencil.inputs.size() + stencil.outputs.size() +
             std::count_if(first, first + image.index,
                           [](const ImageSpec& output) { return output.feeds.has_value(); });
  }
}

}  // namespace

int dense_alignment(const Stencil& stencil, const Size& size) {
  std::int64_t all = full_alignment;
  for (const auto* images : {&stencil.inputs, &stencil.outputs}) {
    for (const auto& image : *images) {
      const auto shape = image.shape();
      const auto stored = image.stored_size(size, 1);
      if (shape.axes[0] && stored.height * stored.depth * shape.planes() > 1)
        all |= stored.width * shape.pixel_bytes();
    }
  }
  return static_cast<int>(all & -all);
}

std::uint64_t most_tally_bytes(const Stencil& stencil, const Job& job) {
  return std::uint64_t{kernel::tallies_bytes} * stencil.reduction_count() *
         std::min(job.steps, policy_field("fused_steps").most);
}

std::vector<Buffer> buffers_for(const Pipeline& pipeline, const Stencil& stencil, const Job& job) {
  std::vector<Buffer> buffers;
  buffers.reserve(stencil.inputs.size());
  for (const auto& input : stencil.inputs) buffers.push_back(image_buffer(input, Role::input, job));
  for (const auto role : {Role::output, Role::scratch}) {
    for (const auto& output : stencil.outputs) {
      if (role == Role::scratch && (job.steps == 1 || !output.feeds)) continue;
      auto& buffer = buffers.emplace_back(image_buffer(output, role, job));
      // All of a long job's steps are timed on the buffers of a few.
      if (output.is_reduction() && stencil.steps > job.steps)
        buffer.bytes += output.stored_bytes(job.size, std::min(stencil.steps, max_timed_steps));
    }
  }
  for (const auto& shape : pipeline.stage_images())
    buffers.push_back({"a stage", ElementType::uint8,
                       host::aligned_bytes(shape, extent_of(job.size)), Role::scratch});
  if (const auto bytes = most_tally_bytes(stencil, {job.size, std::max(job.steps, stencil.steps)});
      bytes > 0)
    buffers.push_back({"the tallies", ElementType::uint8, bytes, Role::scratch});
  return buffers;
}

std::vector<Launch> launches_for(const Pipeline& pipeline, const Schedule& schedule, const Job& job,
                                 const Stencil& stencil) {
  const auto buffers = buffers_for(pipeline, stencil, job);
  const auto plan = launch_plan(pipeline, schedule);
  const auto size = extent_of(job.size);
  auto parameters = parameter_buffer(plan, stencil.compute_type, stencil.arguments);
  std::vector<KernelArgument::Address> addresses;  // Of the kernel that is being launched.
  bool is_launched = false;
  const auto place_of = [&](const ImageRef& image) {
    if (std::exchange(is_launched, false)) addresses.clear();
    const auto buffer = buffer_of(pipeline, buffers, image);
    addresses.push_back(
        {static_cast<std::uint32_t>(addresses.size() * sizeof(kernel::Image)), buffer});
    if (image.set >= ImageSet::stages) return host::aligned_place(0, image.shape, size);
    const auto& rows = buffers[buffer].rows;
    auto place = host::place_with_pitch(rows.offset, static_cast<std::int64_t>(rows.pitch),
                                        host::stored_extent(image.shape, size));
    place.length = static_cast<std::int64_t>(rows.length) / image.shape.element_bytes;
    return place;
  };
  std::vector<Launch> launches;
  host::run_plan(
      plan, size, {job.steps, stencil.first_step, stencil.has_partial_totals}, parameters.data(),
      place_of,
      [&](std::size_t kernel, const Dim3& grid, const char* parameter, bool starts_early) {
        const auto& shape = plan.kernels[kernel];
        launches.push_back({grid,
                            shape.block,
                            shape.shared_bytes,
                            {{parameters.substr(parameter - parameters.data()), addresses}},
                            static_cast<std::uint32_t>(kernel),
                            starts_early});
        return is_launched = true;
      });
  return launches;
}

std::string laid_out(const Buffer& buffer, const Pixels& pixels) {
  const auto& rows = buffer.rows;
  std::string bytes(buffer.bytes, '\x5b');
  for (std::uint64_t row = 0; row * rows.length < pixels.size(); ++row) {
    pixels.copy(&bytes[rows.offset + row * rows.pitch], rows.length, row * rows.length);
  }
  return bytes;
}

Workload workload_from_reference(const Pipeline& pipeline, const Stencil& stencil, const Job& job,
                                 std::uint64_t seed, Reals reals) {
  // One NaN among its terms would hide every error of a reduction.
  if (stencil.reduction_count() > 0 && seed % 4 != 1) reals = Reals::finite;
  Random random(seed);
  std::vector<Pixels> inputs;
  std::vector<Pixels> outputs;
  inputs.reserve(stencil.inputs.size());
  for (const auto& input : stencil.inputs)
    inputs.push_back(
        test_pixels(input.type, input.stored_bytes(job.size, job.steps), reals, random));
  outputs.reserve(stencil.outputs.size());
  for (const auto& output : stencil.outputs)
    outputs.emplace_back(output.stored_bytes(job.size, job.steps), '\x5b');
  run_reference(stencil, job.size, job.steps, inputs, outputs);

  // Each output starts as the complement of its result, so that no unwritten cell passes by luck.
  auto poisoned = outputs;
  for (auto& pixels : poisoned) {
    for (char& byte : pixels) byte = static_cast<char>(~byte);
  }
  if (stencil.has_margin()) {
    outputs = poisoned;  // The margin keeps what it starts with.
    run_reference(stencil, job.size, job.steps, inputs, outputs);
  }

  Workload workload{to_string(job.size), buffers_for(pipeline, stencil, job)};
  if (job.is_region) workload.label += fmt::format(" with rows aligned to {}", job.alignment);
  if (job.steps > 1) workload.label += fmt::format(", {} steps", job.steps);
  auto buffer = workload.buffers.begin();
  for (std::size_t i = 0; i < inputs.size(); ++i, ++buffer)
    buffer->contents = laid_out(*buffer, inputs[i]);
  for (std::size_t i = 0; i < outputs.size(); ++i, ++buffer) {
    buffer->contents = laid_out(*buffer, poisoned[i]);
    buffer->expected = laid_out(*buffer, outputs[i]);
  }
  return workload;
}

}  // namespace stenciltune::core
