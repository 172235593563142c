// What a file from `stenciltune emit` checks, and how it runs its plan with the CUDA runtime.
#pragma once

#include <cuda_runtime.h>

#include "launch_plan.hpp"

namespace stenciltune::host {

struct Rows {
  const void* first;
  size_t pitch;  ///< Of a table, its length.
};

struct Emitted {
  LaunchPlan plan;
  std::vector<const void*> kernels;
  std::vector<ImageShape> inputs, outputs;
  Extent max_size;
  int alignment, max_steps;
};

/// `scratch` is used only for an output that feeds an input, over several steps.
struct Job {
  std::vector<Rows> inputs;
  std::vector<Rows> outputs;
  std::vector<void*> scratch;
  void* stages;
  Extent size;
  Steps steps;
};

inline cudaError_t check_image(const Emitted& emitted, const Job& job, const ImageShape& shape,
                               const Rows& rows) {
  if (rows.first == nullptr) return cudaErrorInvalidValue;
  const auto stored = stored_extent(shape, job.size);
  if (!shape.is_flat() && rows.pitch < static_cast<size_t>(shape.pixel_bytes() * stored[0]))
    return cudaErrorInvalidPitchValue;
  const bool is_one_row = stored[1] * stored[2] * shape.planes() == 1;
  const size_t offsets = reinterpret_cast<size_t>(rows.first) | (is_one_row ? 0 : rows.pitch);
  const int alignment = std::max(shape.element_bytes, shape.axes[0] ? emitted.alignment : 1);
  return offsets % alignment == 0 ? cudaSuccess : cudaErrorMisalignedAddress;
}

inline cudaError_t check_job(const Emitted& emitted, const Job& job) {
  for (int axis = 0; axis < 3; ++axis) {
    if (job.size[axis] < 1 || job.size[axis] > emitted.max_size[axis]) return cudaErrorInvalidValue;
  }
  const int steps = job.steps.count, first_step = job.steps.first;
  if (steps < 1 || first_step < 0 || steps > emitted.max_steps - first_step)
    return cudaErrorInvalidValue;
  if (reinterpret_cast<size_t>(job.stages) % 16 != 0) return cudaErrorMisalignedAddress;
  cudaError_t fault = cudaSuccess;
  const auto check = [&](const ImageShape& shape, const Rows& rows) {
    if (const auto own = check_image(emitted, job, shape, rows); own != cudaSuccess) fault = own;
  };
  for (size_t i = 0; i < job.inputs.size(); ++i) {
    check(emitted.inputs[i], job.inputs[i]);
    const size_t length = job.inputs[i].pitch;
    if (emitted.inputs[i].is_flat() && (length < 1 || length > max_table_length))
      fault = cudaErrorInvalidValue;
  }
  for (size_t i = 0; i < job.outputs.size(); ++i) {
    check(emitted.outputs[i], job.outputs[i]);
    if (steps > 1 && emitted.plan.outputs[i].feeds >= 0)
      check(emitted.outputs[i], {job.scratch[i], job.outputs[i].pitch});
    for (const auto& rows : job.inputs) {
      if (rows.first == job.outputs[i].first) fault = cudaErrorInvalidValue;
    }
  }
  return fault;
}

inline ImagePlace place_in(const Emitted& emitted, const Job& job, const ImageRef& image) {
  if (image.set == ImageSet::stages || image.set == ImageSet::tallies)
    return working_place(emitted.plan, reinterpret_cast<uint64>(job.stages), image, job.size);
  const auto& rows = (image.set == ImageSet::inputs ? job.inputs : job.outputs)[image.index];
  const void* first = image.set == ImageSet::scratch ? job.scratch[image.index] : rows.first;
  auto place = place_with_pitch(reinterpret_cast<uint64>(first), static_cast<int64>(rows.pitch),
                                stored_extent(image.shape, job.size));
  place.length = place.row_pitch;
  return place;
}

inline cudaError_t launch_kernel(const void* function, const KernelPlan& kernel, Dim3 grid,
                                 void* parameter, bool starts_early, cudaStream_t stream) {
  const dim3 blocks(grid[0], grid[1], grid[2]);
  const dim3 threads(kernel.block[0], kernel.block[1], kernel.block[2]);
  cudaFuncAttributes compiled{};  // Code for an earlier architecture would not wait its turn.
  if (!starts_early || cudaFuncGetAttributes(&compiled, function) != cudaSuccess ||
      compiled.ptxVersion < 90)
    return cudaLaunchKernel(function, blocks, threads, &parameter, kernel.shared_bytes, stream);
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{blocks, threads, kernel.shared_bytes, stream, &early, 1};
  return cudaLaunchKernelExC(&config, function, &parameter);
}

template <class Arguments>
cudaError_t launch_job(const Emitted& emitted, Job job, const Arguments& arguments,
                       cudaStream_t stream) {
  const auto& plan = emitted.plan;
  auto result = check_job(emitted, job);
  for (size_t i = 0; i < plan.kernels.size() && result == cudaSuccess; ++i) {
    if (plan.kernels[i].shared_bytes <= 48 * 1024) continue;
    result = cudaFuncSetAttribute(emitted.kernels[i], cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  static_cast<int>(plan.kernels[i].shared_bytes));
  }
  if (result != cudaSuccess) return result;
  const auto bytes = working_bytes(plan, job.size, job.steps.count);
  const bool borrows = bytes > 0 && job.stages == nullptr;
  if (borrows) result = cudaMallocAsync(&job.stages, bytes, stream);
  if (result != cudaSuccess) return result;

  std::vector<char> buffer(arguments_offset(plan) + std::max<size_t>(sizeof arguments, 8));
  std::memcpy(&buffer[arguments_offset(plan)], &arguments, sizeof arguments);
  run_plan(
      plan, job.size, job.steps, buffer.data(),
      [&](const ImageRef& image) { return place_in(emitted, job, image); },
      [&](size_t index, Dim3 grid, void* parameter, bool starts_early) {
        result = launch_kernel(emitted.kernels[index], plan.kernels[index], grid, parameter,
                               starts_early, stream);
        return result == cudaSuccess;
      });
  const auto freed = borrows ? cudaFreeAsync(job.stages, stream) : cudaSuccess;
  return result != cudaSuccess ? result : freed;
}

}  // namespace stenciltune::host
