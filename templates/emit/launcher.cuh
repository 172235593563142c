// The host's side of a kernel that `stenciltune emit` writes: what LaunchPlan does in the library.
#pragma once

#include "stencil.cuh"

namespace stenciltune::host {

using kernel::Image;
using kernel::int64;
using kernel::Launch;
using kernel::warp_size;

struct Rows {
  const void* first;
  size_t pitch;
  size_t element_bytes;
};

/// `scratch` is used only for an output that feeds an input, over several steps.
template <class Stencil>
struct Job {
  Rows inputs[Stencil::input_count];
  Rows outputs[Stencil::output_count];
  void* scratch[Stencil::output_count];
  int width, height, depth, steps;
};

inline unsigned count_of(int64 items, int64 each) {
  return static_cast<unsigned>((items + each - 1) / each);
}

template <class Stencil, class Plan>
cudaError_t check_job(const Job<Stencil>& job) {
  const int extents[] = {job.width, job.height, job.depth};
  for (const int extent : extents) {
    if (extent < 1 || extent > Plan::max_extent) return cudaErrorInvalidValue;
  }
  if (job.steps < 1 || job.steps > Plan::max_steps) return cudaErrorInvalidValue;
  cudaError_t fault = cudaSuccess;
  const auto check = [&](const void* first, const Rows& rows) {
    const bool is_one_row = job.height == 1 && job.depth == 1;
    const size_t offsets = reinterpret_cast<size_t>(first) | (is_one_row ? 0 : rows.pitch);
    if (offsets % Plan::alignment != 0 || offsets % rows.element_bytes != 0)
      fault = cudaErrorMisalignedAddress;
    if (rows.pitch < rows.element_bytes * Stencil::channels * job.width)
      fault = cudaErrorInvalidPitchValue;
    if (first == nullptr) fault = cudaErrorInvalidValue;
  };
  for (const auto& rows : job.inputs) check(rows.first, rows);
  for (int i = 0; i < Stencil::output_count; ++i) {
    check(job.outputs[i].first, job.outputs[i]);
    if (job.steps > 1 && Stencil::outputs[i].feeds >= 0) check(job.scratch[i], job.outputs[i]);
    for (const auto& rows : job.inputs) {
      if (rows.first == job.outputs[i].first) fault = cudaErrorInvalidValue;
    }
  }
  return fault;
}

/// One pass over the image, in parts where its grid would pass CUDA's limits.
template <class Stencil, class Plan>
cudaError_t launch_pass(const void* function, Launch<Stencil>& launch, cudaStream_t stream) {
  constexpr unsigned max_grid = 65535;
  auto& geometry = launch.geometry;
  const auto runs = count_of(geometry.extent.column, Plan::columns) + Plan::extra_runs;
  const auto x =
      Plan::owning_lanes < warp_size ? count_of(runs, Plan::owning_lanes) * warp_size : runs;
  const auto across = count_of(geometry.extent.across, Plan::across);
  const auto along = count_of(geometry.extent.along, Plan::along);
  const dim3 block(Plan::block_x, Plan::block_y, Plan::block_z);
  const dim3 blocks(count_of(x, block.x),
                    count_of(Stencil::dimensions == 3 ? across : along, block.y),
                    count_of(Stencil::dimensions == 3 ? along : across, block.z));
  for (unsigned z = 0; z < blocks.z; z += max_grid) {
    for (unsigned y = 0; y < blocks.y; y += max_grid) {
      geometry.first_block_y = static_cast<int>(y);
      geometry.first_block_z = static_cast<int>(z);
      const dim3 grid(blocks.x, std::min(max_grid, blocks.y - y), std::min(max_grid, blocks.z - z));
      void* parameter = &launch;
      const auto result =
          cudaLaunchKernel(function, grid, block, &parameter, Plan::shared_bytes, stream);
      if (result != cudaSuccess) return result;
    }
  }
  return cudaSuccess;
}

/// `launch` comes with its arguments. Steps alternate between an output and its scratch image.
template <class Stencil, class Plan>
cudaError_t launch_job(void (*entry)(Launch<Stencil>), Launch<Stencil> launch,
                       const Job<Stencil>& job, cudaStream_t stream) {
  constexpr bool is_3d = Stencil::dimensions == 3;
  const auto* function = reinterpret_cast<const void*>(entry);
  auto result = check_job<Stencil, Plan>(job);
  if (result == cudaSuccess && Plan::shared_bytes > 48 * 1024) {
    result = cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  Plan::shared_bytes);
  }
  if (result != cudaSuccess) return result;
  const auto image_at = [&](const void* first, size_t pitch) {
    const auto row = static_cast<int64>(pitch);
    return Image{static_cast<char*>(const_cast<void*>(first)), is_3d ? row : row * job.height,
                 is_3d ? row * job.height : row};
  };
  for (int i = 0; i < Stencil::input_count; ++i)
    launch.inputs[i] = image_at(job.inputs[i].first, job.inputs[i].pitch);
  auto& geometry = launch.geometry;
  geometry.extent = {job.width * Stencil::channels, is_3d ? job.height : job.depth,
                     is_3d ? job.depth : job.height};
  geometry.strip_length = Plan::strip_length;
  for (auto passes = count_of(job.steps, Plan::fused_steps); passes > 0; --passes) {
    for (int i = 0; i < Stencil::output_count; ++i) {
      const int feeds = Stencil::outputs[i].feeds;
      if (feeds >= 0 && geometry.step > 0) launch.inputs[feeds] = launch.outputs[i];
      const bool is_scratch = feeds >= 0 && passes % 2 == 0;
      launch.outputs[i] =
          image_at(is_scratch ? job.scratch[i] : job.outputs[i].first, job.outputs[i].pitch);
    }
    geometry.step_count = std::min(Plan::fused_steps, job.steps - geometry.step);
    result = launch_pass<Stencil, Plan>(function, launch, stream);
    if (result != cudaSuccess) break;
    geometry.step += geometry.step_count;
  }
  return result;
}

}  // namespace stenciltune::host
