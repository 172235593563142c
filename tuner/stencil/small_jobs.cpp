#include "stencil/small_jobs.hpp"

#include <algorithm>

#include "stencil/images.hpp"
#include "stencil/model/arithmetic.hpp"
#include "stencil/model/test_values.hpp"
#include "stencil/model/window_stages.hpp"
#include "stencil/model/window_values.hpp"
#include "stencil/schedule/rules_of_thumb.hpp"
#include "stencil/schedule/tiling.hpp"
#include "stencil/schedule/wide_layout.hpp"

namespace stenciltune::core {
namespace {

constexpr double evaluations_in_a_moment = 4e7;

/// The plain kernel goes through all of a wide window's cells, and the emulator may have to run it.
enum class Evaluator { reference, plain_kernel };

double evaluations_for(const Stencil& stencil, const Job& job, Evaluator evaluator) {
  const auto elements = [&](const ImageSpec& image) {
    return static_cast<double>(DenseImage(image, job.size).bytes()) / size_of(image.type);
  };
  const auto work = [](const Graph& graph) { return 50.0 + graph.size(); };
  double largest = 0;
  for (const auto& output : stencil.outputs) largest = std::max(largest, elements(output));
  double total = largest * work(stencil.graph);
  for (const auto& stage : stencil.stages) {
    const auto* window = window_of(stage);
    double folding = window != nullptr ? work_of(*window) : 0;
    if (window != nullptr && evaluator == Evaluator::plain_kernel)
      folding = window->cell_count() * (window->fold == Fold::rank ? 2 : 0.5);
    total += elements(stage.image) * (work(stage.graph) + folding);
  }
  for (const auto& input : stencil.inputs)
    total += elements(input) > largest ? 20 * elements(input) : 0;
  return total * job.steps;
}

Job shrunk(const Stencil& stencil, Job job, double max_evaluations, Evaluator evaluator) {
  while (evaluations_for(stencil, job, evaluator) > max_evaluations &&
         (job.steps > 1 || job.size.width > 1)) {
    if (job.steps > 2 || job.size.width == 1) {
      --job.steps;
    } else {
      job.size.width = job.size.width * 2 / 3;
    }
  }
  return job;
}

/// A block's cells and the window, so that some threads are clear of every edge.
Size covering_size_of_wide(const Group& group, const Policy& policy) {
  const auto& stencil = group.stencil;
  const auto kernel = wide_kernel_plan(group, policy);
  const auto box = group.wide()->window->box();
  Cell cells{divide_up(kernel.cells.column, stencil.channels), 1, 1};
  cells[stencil.across_axis()] = kernel.cells.across;
  cells[stencil.along_axis()] = kernel.cells.along;
  for (std::size_t axis = 0; axis < 3; ++axis)
    cells[axis] =
        cells[axis] * kernel.block[axis] + std::min(100, box.span(axis)) + (axis < 2 ? 2 : 0);
  return {cells[0], cells[1], cells[2]};
}

/// More than one block on each axis, and a whole warp clear of every edge.
Size covering_size(const Group& group, const Policy& policy) {
  const auto& stencil = group.stencil;
  const auto tiling = tiling_of(group, policy);
  const auto extent = [&](std::size_t axis, int tile, int block) {
    constexpr int longest_reach = 100;
    const int reach =
        (group.footprint.high[axis] - group.footprint.low[axis]) * group.level_count();
    return std::max(2 * tile + std::min(longest_reach, reach * policy.fused_steps), block) + 3;
  };
  const auto pixels = [&](int runs) { return divide_up(runs * tiling.run, stencil.channels); };
  Cell size{extent(0, pixels(warp_size + 1), pixels(policy.block_size_x * tiling.repeats)), 1, 1};
  if (stencil.dimensions == 3)
    size[1] = extent(1, tiling.across, tiling.block_across * tiling.across);
  size[stencil.along_axis()] =
      extent(stencil.along_axis(), tiling.along,
             tiling.block_along * std::max(tiling.along, policy.strip_length));
  // A much coarser kernel is small in any job.
  constexpr int coarsest = -2;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const int scale = std::max(coarsest, stencil.grid[axis]);
    size[axis] = scale <= 0 ? ((size[axis] - 1) << -scale) + 1
                            : divide_up(size[axis], std::int64_t{1} << scale);
  }
  return {size[0], size[1], size[2]};
}

}  // namespace

bool suits_reference(const Stencil& stencil, const Job& job) {
  return evaluations_for(stencil, job, Evaluator::reference) <= evaluations_in_a_moment;
}

std::vector<Job> awkward_jobs_for(const Pipeline& pipeline) {
  const auto& stencil = pipeline.stencil();
  const auto footprint = footprint_of(stencil);
  const bool is_3d = stencil.dimensions == 3;
  // Past a wide window, an image would be too slow for anything but a few columns.
  const int longest_reach = pipeline.tries_unrolled() ? 40 : 4;
  const auto reach = [&](std::size_t axis) {
    return std::min(longest_reach, footprint.high[axis] - footprint.low[axis]);
  };
  // Few steps, and odd ones: over many, values can decay until no error shows.
  const auto steps = [&](int count) { return stencil.has_feeds() ? count : 1; };
  const std::int64_t layers = is_3d ? 3 + reach(2) : 1;
  // Wide enough for a warp of the widest tiles to lie clear of both edges.
  int widest = 1;
  for (const int level : {0, pipeline.level_count(0) - 1}) {
    const auto& kernel = pipeline.group(0, level, 1).stencil;
    widest = std::max(widest, full_width_tile(kernel, false) * (kernel.grid[0] < 0 ? 2 : 1));
  }
  const int two_warps = 2 * warp_size * 2 * widest;
  const Size wide{two_warps + 77, 5 + reach(1), layers};
  const Size tall{19 + reach(0), is_3d ? 11 + reach(1) : 139, is_3d ? 37 : 2};
  std::vector<Job> jobs{{wide, steps(2), full_alignment, true},
                        {tall, steps(13), full_alignment, true},
                        {{544, 9 + reach(1), layers}, 1, full_alignment, false},
                        {{1, 1, 1}, steps(3), full_alignment, true},
                        {{3, 2, 2}, 1, full_alignment, true},
                        {{two_warps + 51, 7 + reach(1), layers}, steps(5), 1, false}};
  for (const int alignment : {1, 2, 4, 8})
    jobs.push_back({{131, 3 + reach(1), layers}, steps(2), alignment, true});
  for (auto& job : jobs)
    job = shrunk(stencil, job, evaluations_in_a_moment, Evaluator::plain_kernel);
  return jobs;
}

std::vector<KernelTest> tests_of_kernels(const Pipeline& pipeline, Schedule schedule) {
  Size covering{1, 1, 1};
  for (auto& [group, policy] : schedule) {
    // The strip's length is given at launch, so short ones test the same kernel.
    policy.strip_length = std::min(policy.strip_length, 2 * tiling_of(*group, policy).along + 1);
    const auto own =
        group->term ? covering_size_of_wide(*group, policy) : covering_size(*group, policy);
    covering = {std::max(covering.width, own.width), std::max(covering.height, own.height),
                std::max(covering.depth, own.depth)};
  }
  auto stencil = with_short_tables(pipeline.stencil());
  stencil.first_step = 0;
  const int alignment = least_alignment(pipeline, schedule);
  const int fused_steps = schedule.front().policy.fused_steps;
  std::size_t turns = 1;
  for (const auto& output : launch_plan(pipeline, schedule).outputs)
    turns = std::max(turns, output.spares.size() > 1 ? output.spares.size() + 1 : 1);
  const int more_steps = stencil.has_feeds() ? fused_steps + static_cast<int>(turns) : 1;
  std::vector<KernelTest> tests;
  const auto add = [&](const Job& wanted, Reals reals) {
    const auto job = shrunk(stencil, wanted, 5 * evaluations_in_a_moment, Evaluator::reference);
    tests.push_back({workload_from_reference(pipeline, stencil, job, tests.size(), reals),
                     launches_for(pipeline, schedule, job, stencil)});
  };
  add({{37, 7, 3}, more_steps, alignment}, Reals::finite);
  add({{45, 16, 2}, 1, alignment, true}, Reals::awkward);
  stencil.arguments = with_test_values(stencil.arguments, 0);
  add({covering, fused_steps, alignment, true}, Reals::finite);
  return tests;
}

}  // namespace stenciltune::core
