#pragma once

#include "stencil/schedule/launch_plan.hpp"

namespace stenciltune::core {

/// Where a job's working images lie in one block: over several steps one for each output that
/// feeds an input, and then those that the plan lays out.
class ScratchLayout {
 public:
  ScratchLayout(const Stencil& stencil, const Job& job, int fused_steps)
      : stencil_(stencil), size_(extent_of(job.size)), has_steps_(job.steps > fused_steps) {}

  std::uint64_t offset_of_output(std::size_t index) const;
  std::uint64_t offset_of_plan() const { return offset_of_output(stencil_.outputs.size()); }

 private:
  const Stencil& stencil_;
  host::Extent size_;
  bool has_steps_;
};

/// With room for any configuration.
std::uint64_t most_scratch_bytes(const Pipeline& pipeline, const Job& job);

}  // namespace stenciltune::core
