#include "grid/box_copier.hpp"

#include "runtime/context.hpp"
#include "stencil/schedule/parameters.hpp"

namespace stenciltune::core {
namespace {

constexpr std::int64_t bytes_of_a_short_row = 256;

StencilProblem copy_of(const char* type) {
  return StencilProblem(
      parse_config(fmt::format(R"json({{"Stencil": {{"Inputs": [{{"Name": "a", "Type": "{0}"}}],
      "Outputs": [{{"Name": "b", "Type": "{0}", "Expression": "a(0, 0)"}}]}}}})json",
                               type),
                   "copy"));
}

bool has_no_gaps(const BoxCopy& box) {
  const auto is_dense = [&](const ImagePlace& at) {
    return (box.extent[1] == 1 || at.row_pitch == box.extent[0]) &&
           (box.extent[2] == 1 || at.plane_pitch == box.extent[0] * box.extent[1]);
  };
  return is_dense(box.to) && is_dense(box.from);
}

int alignment_of(const BoxCopy& box) {
  std::uint64_t all = full_alignment | box.extent[0];
  for (const auto& at : {box.to, box.from}) all |= at.address | at.row_pitch | at.plane_pitch;
  return static_cast<int>(all & -all);
}

/// One copy takes planes that are a whole number of rows apart.
void enqueue_for_engines(const BoxCopy& box, CUstream stream) {
  const auto& api = context_driver();
  const auto [bytes, rows, planes] = box.extent;
  if (has_no_gaps(box))
    return check(api.cuMemcpyAsync(box.to.address, box.from.address, bytes * rows * planes, stream),
                 "copying cells");
  const bool is_one =
      box.to.plane_pitch % box.to.row_pitch == 0 && box.from.plane_pitch % box.from.row_pitch == 0;
  for (std::int64_t plane = 0; plane < (is_one ? 1 : planes); ++plane) {
    CUDA_MEMCPY3D copy{};  // NOLINT(bugprone-invalid-enum-default-initialization): set next.
    copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
    copy.srcDevice = box.from.address + plane * box.from.plane_pitch;
    copy.dstDevice = box.to.address + plane * box.to.plane_pitch;
    copy.srcPitch = box.from.row_pitch;
    copy.dstPitch = box.to.row_pitch;
    copy.srcHeight = std::max(rows, box.from.plane_pitch / box.from.row_pitch);
    copy.dstHeight = std::max(rows, box.to.plane_pitch / box.to.row_pitch);
    copy.WidthInBytes = bytes;
    copy.Height = rows;
    copy.Depth = is_one ? planes : 1;
    check(api.cuMemcpy3DAsync(&copy, stream), "copying cells");
  }
}

}  // namespace

BoxCopier::BoxCopier(const KernelCache& cache, Gpu gpu, int device)
    : cache_(cache),
      gpu_(std::move(gpu)),
      device_(device),
      of_bytes_(copy_of("uint8")),
      of_words_(copy_of("int32")) {}

const Launcher& BoxCopier::launcher_for(const host::Extent& extent, int alignment) {
  if (const auto known = launchers_.find({extent, alignment}); known != launchers_.end())
    return known->second;
  const int element_bytes = alignment >= 4 ? 4 : 1;
  const auto& problem = alignment >= 4 ? of_words_ : of_bytes_;
  const Job job{{extent[0] / element_bytes, extent[1], extent[2]}, 1, alignment};
  const int access = alignment == full_alignment ? full_alignment : element_bytes;
  const int across = extent[0] < bytes_of_a_short_row ? std::max(2, 32 / access) : 64;
  const Policy policy{.block_size_x = across,
                      .block_size_y = 256 / across,
                      .tile_size_x = access / element_bytes,
                      .load_bytes = access,
                      .store_bytes = access};
  const auto ready =
      KernelChecks(problem, cache_, gpu_, job).on_gpu({to_configuration(policy)}, device_);
  return launchers_.try_emplace({extent, alignment}, problem.pipeline(), ready, job).first->second;
}

void BoxCopier::enqueue(const BoxCopy& box, CUstream stream) {
  const auto to = kind_of_memory(box.to.address), from = kind_of_memory(box.from.address);
  const bool has_short_rows = box.extent[0] < bytes_of_a_short_row && !has_no_gaps(box);
  if (!to.is_known || !from.is_known || !((to.device && from.device) || has_short_rows) ||
      box.extent[0] > max_extent)
    return enqueue_for_engines(box, stream);
  launcher_for(box.extent, alignment_of(box))
      .enqueue([&](std::size_t slot) { return slot == 0 ? box.from : box.to; }, {1}, stream, {});
}

}  // namespace stenciltune::core
