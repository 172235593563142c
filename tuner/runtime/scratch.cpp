#include "runtime/scratch.hpp"
#include "stencil/images.hpp"

namespace stenciltune::core {

std::uint64_t ScratchLayout::offset_of_output(std::size_t index) const {
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; has_steps_ && i < index; ++i) {
    const auto& output = stencil_.outputs[i];
    if (output.feeds) bytes += host::aligned_bytes(output.shape(), size_);
  }
  return bytes;
}

std::uint64_t most_scratch_bytes(const Pipeline& pipeline, const Job& job) {
  auto bytes = ScratchLayout(pipeline.stencil(), job, 1).offset_of_plan() +
               most_tally_bytes(pipeline.stencil(), job);
  for (const auto& shape : pipeline.stage_images())
    bytes += host::aligned_bytes(shape, extent_of(job.size));
  return bytes;
}

}  // namespace stenciltune::core
