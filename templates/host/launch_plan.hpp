// The launches that apply a stencil, as plain data, and the one function that runs them. Tuning,
// the library and the files that `stenciltune emit` writes all use this.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "../geometry.cuh"
#include "image_shape.hpp"

namespace stenciltune::host {

using Dim3 = std::array<unsigned, 3>;

/// A job's images. Inputs are never written, so steps go round an output and `scratch`
/// images. `stages` are the images that kernels hand to each other, and `tallies` hold the partial
/// results of reductions.
enum class ImageSet { inputs, outputs, scratch, stages, tallies };

/// The channel that the launch is for.
inline constexpr int own_plane = -1;

/// The passes in which a kernel stores an output. One that is stored `at_both_ends` gets its margin
/// in the first.
enum class Stored { always, in_last_pass, at_both_ends, never };

struct ImageRef {
  ImageSet set;
  int index;  ///< A scratch image has its output's.
  ImageShape shape;
  int plane = 0;  ///< Of a planar image.
  Stored stored = Stored::always;
};

struct OutputPlan {
  int feeds;   ///< An input, or -1.
  int copies;  ///< An input whose image is handed on in its place, or -1.
  /// The outputs whose scratch images hold its values of one, two and more passes before the last.
  std::vector<int> spares;
};

struct KernelPlan {
  Dim3 block;
  unsigned shared_bytes;
  Scale scale;             ///< Of its grid of cells.
  kernel::Position cells;  ///< That a thread covers.
  int strip_length;
  /// Realigned stores lag by up to a run, and a warp or block at an edge may own more than others.
  int extra_runs, extra_rows;
  /// The lanes of a warp, and the rows of a block across, that are not just computed for
  /// neighbours.
  int owning_lanes, owned_rows;
  bool starts_early;             ///< It waits by itself for the launch before.
  std::vector<ImageRef> images;  ///< In the order of the templates' `Launch`.

  bool reduces() const { return images.back().set == ImageSet::tallies; }
};

/// A pass runs each kernel over the whole image, once for each of `planes`, for `fused_steps`
/// steps.
struct LaunchPlan {
  int dimensions;
  int channels;  ///< Columns to a cell.
  int planes;
  int fused_steps;
  int reductions;
  std::vector<OutputPlan> outputs;
  /// Room for the images in `ImageSet::stages`. One that is not used takes none.
  std::vector<ImageShape> stage_images;
  std::vector<KernelPlan> kernels;
};

struct Steps {
  int count;
  int first = 0;            ///< The value of `step` in the first.
  bool is_partial = false;  ///< Reductions give a `PartialTotal` for each.
  /// Only those from the first of these up to the second are run. Each is where a pass starts.
  int resume_at = 0, pause_at = INT32_MAX;
};

/// The stages lie in one block, which ends with the tallies.
inline uint64 offset_of_stage(const LaunchPlan& plan, std::size_t index, const Extent& size) {
  uint64 offset = 0;
  for (std::size_t i = 0; i < index; ++i) offset += aligned_bytes(plan.stage_images[i], size);
  return offset;
}

inline uint64 working_bytes(const LaunchPlan& plan, const Extent& size, int steps) {
  return offset_of_stage(plan, plan.stage_images.size(), size) +
         uint64{kernel::tallies_bytes} * plan.reductions * std::min(plan.fused_steps, steps);
}

/// Of a stage or the tallies, in that block.
inline ImagePlace working_place(const LaunchPlan& plan, uint64 block, const ImageRef& image,
                                const Extent& size) {
  const std::size_t index = image.set == ImageSet::stages ? image.index : plan.stage_images.size();
  return aligned_place(block + offset_of_stage(plan, index, size), image.shape, size);
}

inline kernel::Position on_axes(const LaunchPlan& plan, const Extent& size, int channels) {
  const auto columns = static_cast<int>(size[0] * channels);
  const auto height = static_cast<int>(size[1]), depth = static_cast<int>(size[2]);
  if (plan.dimensions == 3) return {columns, height, depth};
  return {columns, depth, height};
}

/// In blocks, which may be more than one launch can have.
inline Dim3 grid_of(const LaunchPlan& plan, const KernelPlan& kernel, const Extent& size) {
  constexpr int warp = 32;
  const auto extent = on_axes(plan, scaled(size, kernel.scale), plan.channels);
  const bool is_3d = plan.dimensions == 3;
  auto runs = std::max<int64>(1, count_of(extent.column, kernel.cells.column) + kernel.extra_runs);
  if (kernel.owning_lanes < warp) runs = count_of(runs, kernel.owning_lanes) * warp;
  const auto blocks = [](int64 threads, int64 each) {
    return static_cast<unsigned>(count_of(threads, each));
  };
  const auto across = blocks(std::max(1, extent.across + kernel.extra_rows), kernel.owned_rows);
  const auto along =
      blocks(count_of(extent.along, kernel.cells.along), kernel.block[is_3d ? 2 : 1]);
  return {blocks(runs, kernel.block[0]), is_3d ? across : along, is_3d ? along : across};
}

/// The image that a pass uses where its kernel names `image`.
inline ImageRef image_in_pass(const LaunchPlan& plan, ImageRef image, int pass, int passes) {
  for (; image.set == ImageSet::inputs && pass > 0; --pass) {
    const auto feeder =
        std::find_if(plan.outputs.begin(), plan.outputs.end(),
                     [&](const OutputPlan& output) { return output.feeds == image.index; });
    if (feeder == plan.outputs.end()) return image;
    if (feeder->copies < 0) image.set = ImageSet::outputs;
    image.index =
        feeder->copies < 0 ? static_cast<int>(feeder - plan.outputs.begin()) : feeder->copies;
  }
  if (image.set != ImageSet::outputs) return image;
  const auto& spares = plan.outputs[image.index].spares;
  if (const auto turn = static_cast<std::size_t>(passes - 1 - pass) % (spares.size() + 1)) {
    image.set = ImageSet::scratch;
    image.index = spares[turn - 1];
  }
  return image;
}

inline kernel::Wanted wanted_in_pass(Stored stored, int pass, int passes) {
  using kernel::Wanted;
  const bool is_last = pass + 1 == passes;
  if (stored == Stored::at_both_ends && pass > 0)
    return is_last ? Wanted::all_but_margin : Wanted::nothing;
  const bool is_left_out = stored == Stored::never || (stored == Stored::in_last_pass && !is_last);
  return is_left_out ? Wanted::nothing : Wanted::all;
}

/// As a kernel sees it, in the launch for `plane`, after those bytes of each reduction.
inline kernel::Image kernel_image(const LaunchPlan& plan, const ImageRef& image, ImagePlace at,
                                  const Extent& size, int plane, uint64 totals_done) {
  const auto& shape = image.shape;
  const Extent stored{shape.pixel_bytes(), at.row_pitch, at.plane_pitch};
  Extent pitch{};
  for (int axis = 0, next = 0; axis < 3; ++axis)
    pitch[axis] = shape.axes[axis] ? stored[next++] : 0;
  if (!shape.is_planar) at.channel_pitch = 0;
  at.address += (image.plane == own_plane ? plane : image.plane) * at.channel_pitch;
  if (image.set == ImageSet::outputs && shape.is_flat()) at.address += totals_done;
  const bool is_3d = plan.dimensions == 3;
  kernel::Image result{
      nullptr,
      pitch[is_3d ? 1 : 2],
      pitch[is_3d ? 2 : 1],
      at.channel_pitch,
      on_axes(plan, shape.is_flat() ? Extent{at.length, 1, 1} : extent_of(shape, size),
              shape.interleaved_channels()),
      kernel::Wanted::all};
  std::memcpy(&result.data, &at.address, sizeof at.address);
  return result;
}

/// A kernel's parameter is its images, its geometry, and then the values of the stencil's
/// arguments. One buffer serves all kernels, with those values at this offset.
inline std::size_t arguments_offset(const LaunchPlan& plan) {
  std::size_t images = 0;
  for (const auto& kernel : plan.kernels) images = std::max(images, kernel.images.size());
  return images * sizeof(kernel::Image) + sizeof(kernel::Geometry);
}

/// Calls `launch(kernel, grid, parameter, starts_early)` for each launch in turn, until that
/// returns false. A grid past CUDA's limits is launched in parts. `place_of(image)` says where a
/// kernel's images are.
template <class PlaceOf, class Launch>
void run_plan(const LaunchPlan& plan, const Extent& size, Steps steps, char* buffer,
              const PlaceOf& place_of, const Launch& launch) {
  using kernel::Task;
  constexpr unsigned max_grid = kernel::blocks_in_part;
  const auto passes = static_cast<int>(count_of(steps.count, plan.fused_steps));
  char* const geometry_at = buffer + arguments_offset(plan) - sizeof(kernel::Geometry);
  const uint64 total_bytes = steps.is_partial ? sizeof(kernel::PartialTotal) : 8;
  const auto ending = steps.is_partial ? Task::hand_over : Task::settle;
  bool has_launched = false;
  const auto run = [&](std::size_t index, Task task, int pass, int plane) {
    const auto& kernel = plan.kernels[index];
    const int done = pass * plan.fused_steps;
    char* const parameter = geometry_at - kernel.images.size() * sizeof(kernel::Image);
    for (std::size_t i = 0; i < kernel.images.size(); ++i) {
      const auto used = image_in_pass(plan, kernel.images[i], pass, passes);
      auto image = kernel_image(plan, used, place_of(used), size, plane, total_bytes * done);
      image.wanted = wanted_in_pass(used.stored, pass, passes);
      std::memcpy(parameter + i * sizeof image, &image, sizeof image);
    }
    const auto& [x, y, z] = kernel.scale;
    const auto fine = scaled(size, {x + 1, y + 1, z + (plan.dimensions == 3 ? 1 : 0)});
    kernel::Geometry geometry{
        on_axes(plan, scaled(size, kernel.scale), plan.channels),
        0,
        0,
        kernel.strip_length,
        steps.first + done,
        std::min(plan.fused_steps, steps.count - done),
        {static_cast<int>(fine[0]), static_cast<int>(fine[1]), static_cast<int>(fine[2])},
        plane,
        task};
    const auto grid = task == Task::compute
                          ? grid_of(plan, kernel, size)
                          : Dim3{static_cast<unsigned>(geometry.step_count), 1, 1};
    for (unsigned first_z = 0; first_z < grid[2]; first_z += max_grid) {
      for (unsigned first_y = 0; first_y < grid[1]; first_y += max_grid) {
        geometry.part_y = static_cast<kernel::uint16>(first_y / max_grid);
        geometry.part_z = static_cast<kernel::uint16>(first_z / max_grid);
        std::memcpy(geometry_at, &geometry, sizeof geometry);
        const Dim3 part{grid[0], std::min(max_grid, grid[1] - first_y),
                        std::min(max_grid, grid[2] - first_z)};
        if (!launch(index, part, parameter, kernel.starts_early && has_launched)) return false;
        has_launched = true;
      }
    }
    return true;
  };
  for (int pass = steps.resume_at / plan.fused_steps;
       pass < std::min<int64>(passes, count_of(steps.pause_at, plan.fused_steps)); ++pass) {
    for (int plane = 0; plane < plan.planes; ++plane) {
      for (std::size_t index = 0; index < plan.kernels.size(); ++index) {
        const bool reduces = plan.kernels[index].reduces();
        if (reduces && pass == 0 && plane == 0 && !run(index, Task::clear, pass, plane)) return;
        if (!run(index, Task::compute, pass, plane)) return;
        if (reduces && plane == plan.planes - 1 && !run(index, ending, pass, plane)) return;
      }
    }
  }
}

}  // namespace stenciltune::host
