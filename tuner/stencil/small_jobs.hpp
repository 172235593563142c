#pragma once

#include <vector>

#include "problem/problem.hpp"
#include "stencil/schedule/schedule.hpp"

namespace stenciltune::core {

/// Whether the CPU reference does this job in a moment.
bool suits_reference(const Stencil& stencil, const Job& job);

/// Sizes and alignments that break kernels, whatever their configuration.
std::vector<Job> awkward_jobs_for(const Pipeline& pipeline);

/// Launches of a schedule's kernels, and what they must give.
struct KernelTest {
  Workload workload;
  std::vector<Launch> launches;
};

/// A few small jobs that take each kernel through its paths, inside the image and at its edges.
std::vector<KernelTest> tests_of_kernels(const Pipeline& pipeline, Schedule schedule);

}  // namespace stenciltune::core
