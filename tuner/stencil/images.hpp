#pragma once

#include <vector>

#include "problem/problem.hpp"
#include "stencil/model/reference.hpp"
#include "stencil/schedule/launch_plan.hpp"

namespace stenciltune::core {

// Here `stencil` is the pipeline's, perhaps with other values for its arguments and other lengths
// for its tables.

/// The alignment of the rows of dense images of this size.
int dense_alignment(const Stencil& stencil, const Size& size);

/// A job's buffers, with no contents: the inputs, the outputs, with several steps a scratch image
/// for each output that feeds an input, the most images that any cut needs for stages, and the
/// tallies of any reductions.
std::vector<Buffer> buffers_for(const Pipeline& pipeline, const Stencil& stencil, const Job& job);
/// What the tallies of a job can take, however it is tuned.
std::uint64_t most_tally_bytes(const Stencil& stencil, const Job& job);

/// The launches of a schedule on those buffers.
std::vector<Launch> launches_for(const Pipeline& pipeline, const Schedule& schedule, const Job& job,
                                 const Stencil& stencil);

/// A buffer's bytes, with `pixels` in its rows and a fixed pattern between them.
std::string laid_out(const Buffer& buffer, const Pixels& pixels);

enum class Reals {
  awkward,  ///< Some are NaN, infinite or signed zeros.
  finite,   ///< For a small image, all of whose results a wide window would turn to NaN.
};

/// Buffers with test values, each integer type's extremes among them, and the CPU reference's
/// results.
Workload workload_from_reference(const Pipeline& pipeline, const Stencil& stencil, const Job& job,
                                 std::uint64_t seed, Reals reals = Reals::awkward);

}  // namespace stenciltune::core
