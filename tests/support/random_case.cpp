#include "support/random_case.hpp"

#include <numeric>

#include <bit>
#include "base/text.hpp"
#include "stencil/model/window_stages.hpp"
#include "stencil/schedule/demand.hpp"
#include "stencil/schedule/parameters.hpp"
#include "stencil/schedule/rules_of_thumb.hpp"
#include "stencil/schedule/schedule_check.hpp"
#include "support/random_stencil.hpp"
#include "support/random_window.hpp"

namespace stenciltune::core {
namespace {

/// Any value that the declaration allows, with small ones the likeliest.
int any_value(Dice& dice, const PolicyField& field) {
  const int bits = dice.between(1, std::bit_width(static_cast<unsigned>(field.most - field.least)));
  const int value = std::min(field.most, field.least + dice.between(0, (1 << bits) - 1));
  return field.is_power_of_two() ? static_cast<int>(std::bit_floor(static_cast<unsigned>(value)))
                                 : value;
}

/// Values under which the templates' techniques apply, as they seldom do to any others.
std::map<std::string_view, int> likely_values(Dice& dice, const Pipeline& pipeline) {
  const auto& stencil = pipeline.group(0, 0, 1).stencil;
  const int splits = dice.between(0, 1);
  const bool spreads = pipeline.stencil().has_feeds() && dice.chance(3);
  return {
      {"block_size_x", stencil.dimensions == 3 || spreads ? 32 : dice.pick<int>({32, 64})},
      {"block_size_y", dice.between(1, stencil.dimensions == 3 || spreads ? 8 : 3)},
      {"block_size_z", 1},
      {"tile_size_x", dice.chance(4) ? dice.between(1, 8)
                                     : full_width_tile(stencil, splits != 0) << dice.between(0, 1)},
      {"tile_stride_x", 0},
      {"split_channels", splits},
      {"realign", 1},
      {"load_bytes", full_alignment},
      {"store_bytes", full_alignment},
      {"tile_size_y", dice.between(1, stencil.dimensions == 3 ? 5 : 3)},
      {"tile_size_z", 1},
      {"use_registers", 1},
      {"use_shmem", dice.chance(6) ? 1 : 0},
      {"fused_steps", dice.between(1, pipeline.has_cuts() ? 2 : 4)},
      {"fused_levels", dice.between(2, 6)},
      {"strip_length", dice.chance(2) ? 0 : dice.between(1, 9)},
      {"queued_tiles", dice.between(0, 2)},
      {"pack_lanes", 1},
      {"stagger_warps", 1},
      {"spread_rows", spreads ? 1 : 0},
      {"max_registers", 0}};
}

std::map<std::string_view, int> likely_values_for_windows(Dice& dice) {
  return {{"block_size_x", dice.pick<int>({8, 16, 32, 32, 64})},
          {"block_size_y", dice.between(1, 4)},
          {"block_size_z", 1},
          {"tile_size_x", dice.pick<int>({1, 3, 4, 5, 8, 9, 16, 17})},
          {"tile_size_y", dice.pick<int>({1, 1, 3})},
          {"tile_size_z", 1},
          {"load_bytes", full_alignment},
          {"store_bytes", full_alignment},
          {"use_registers", 1},
          {"strip_length", dice.chance(3) ? 0 : dice.between(1, 20)},
          {"pack_lanes", 1},
          {"whole_windows", 1}};
}

/// Every parameter is drawn from its declaration, so a new one needs no line here.
Policy random_policy(Dice& dice, const Pipeline& pipeline) {
  const auto likely = has_wide_windows(pipeline.stencil()) ? likely_values_for_windows(dice)
                                                           : likely_values(dice, pipeline);
  Policy policy;
  for (const auto& field : policy_fields()) {
    const auto found = likely.find(field.name);
    policy.*field.member =
        found != likely.end() && !dice.chance(5) ? found->second : any_value(dice, field);
  }
  return policy;
}

Schedule schedule_with_shared_queue(Dice& dice, const Pipeline& pipeline, const Job& job) {
  auto policy = random_policy(dice, pipeline);
  policy.share_queue = policy.fused_steps = policy.fused_levels = 1;
  policy.realign = 0;
  policy.strip_length = dice.between(1, 9);
  policy.queued_tiles = dice.between(1, 3);
  return schedule_for(pipeline, {policy}, job);
}

std::int64_t operations_of(const Schedule& schedule) {
  std::int64_t sum = 0;
  for (const auto& [group, policy] : schedule) {
    const auto demand = demand_of(*group, policy);
    const auto tiling = tiling_of(*group, policy);
    // Stores at an edge, and spills, are slow to compile too.
    const auto stored =
        std::ssize(group->stencil.outputs) * tiling.run * tiling.across * tiling.along;
    sum +=
        demand.unrolled_operations + stored + 8 * std::max<std::int64_t>(0, demand.registers - 200);
  }
  return sum;
}

std::vector<Job> random_jobs(Dice& dice, const Stencil& stencil, const ScheduledGroup& last,
                             int alignment) {
  const auto& [group, policy] = last;
  const int pixels_a_cell = group->stencil.grid[0] < 0 ? 2 : 1;
  const int warp_width =
      std::max(4, 32 * pixels_a_cell * policy.tile_size_x /
                      (policy.split_channels != 0 ? group->stencil.channels : 1));
  const auto tiling = tiling_of(*group, policy);
  std::vector<Job> jobs;
  for (const int width :
       {dice.between(1, 9), dice.between(10, 70), warp_width + dice.between(-3, 40)}) {
    // The first job is narrow, and so can afford to be several blocks high.
    const int height = jobs.empty() && warps_work_together(*group, policy)
                           ? 3 * tiling.block_across * tiling.across
                           : 14;
    const Size size{width, dice.between(1, height),
                    dice.between(1, stencil.dimensions == 3 ? 9 : 2)};
    jobs.push_back({size, stencil.has_feeds() ? dice.between(1, policy.fused_steps + 4) : 1,
                    alignment, dice.chance(2)});
  }
  return jobs;
}

/// One is smaller than the window, and the last has cells whose window is inside.
std::vector<Job> random_jobs_for_windows(Dice& dice, const Stencil& stencil, int alignment) {
  const auto box = footprint_of(stencil);
  const bool is_3d = stencil.dimensions == 3;
  const auto past = [&](std::size_t axis, int most) {
    return std::min(box.span(axis), is_3d ? 24 : 60) + dice.between(1, most);
  };
  const std::array<Size, 3> sizes{
      {{dice.between(1, 12), dice.between(1, 12), dice.between(1, 3)},
       {dice.between(100, 700), dice.between(1, 4), 1},
       {past(0, is_3d ? 20 : 70), past(1, is_3d ? 6 : 30), is_3d ? past(2, 6) : 1}}};
  std::vector<Job> jobs;
  jobs.reserve(sizes.size());
  for (const auto& size : sizes)
    jobs.push_back({size, stencil.has_feeds() ? dice.between(1, 3) : 1, alignment, dice.chance(2)});
  return jobs;
}

}  // namespace

Schedule random_schedule(Dice& dice, const Pipeline& pipeline, const Job& job) {
  Wishes wishes{random_policy(dice, pipeline)};
  for (int group = 0; pipeline.has_cuts() && group < 4; ++group) {
    if (!dice.chance(3)) continue;
    wishes.by_group[group] = to_configuration(random_policy(dice, pipeline), true);
    for (const auto* name : {"inline_stages", "whole_windows"}) wishes.by_group[group].erase(name);
  }
  return schedule_for(pipeline, wishes, job);
}

RandomCase random_case(std::uint64_t seed) {
  const bool has_windows = seed % 16 == seed_of_wide_case(0);
  const bool is_default = (has_windows ? seed / 16 % 4 : seed % 8) == 1;
  const bool has_stages = seed % 5 >= 3;
  const bool has_shapes = seed / 8 % 2 == 1;
  const bool fuses_steps_in_3d = seed % 8 == seed_of_fused_3d_case(0);
  const bool shares_queue = seed % 16 == 4;
  const auto schedule_at_random = shares_queue ? schedule_with_shared_queue : random_schedule;
  // Keeps compilations short.
  const std::int64_t max_operations =
      is_default ? 4000
                 : (seed % 4 == 0 || fuses_steps_in_3d || has_stages || has_shapes ? 1000 : 400);
  Dice dice(seed);
  while (true) {
    const auto text =
        has_windows
            ? random_wide_stencil(dice)
            : random_stencil(dice, {has_stages, has_shapes, fuses_steps_in_3d, shares_queue});
    std::shared_ptr<const StencilProblem> problem;
    try {
      problem = std::make_shared<StencilProblem>(
          parse_config(text, "random.json"),
          Overrides{.first_step = dice.chance(4) ? dice.between(1, 9) : 0});
    } catch (const Error&) {
      continue;
    }
    const auto& pipeline = problem->pipeline();
    if (has_windows && !has_wide_windows(problem->stencil())) continue;
    if (has_stages && !pipeline.has_cuts() && !dice.chance(8)) continue;
    for (int attempt = 0; attempt < (is_default ? 1 : 20); ++attempt) {
      const Job job{{1920, 1080},
                    problem->stencil().has_feeds() ? dice.between(1, 9) : 1,
                    dice.chance(3) ? 1 << dice.between(0, 3) : full_alignment};
      const auto schedule = is_default
                                ? problem->schedule(problem->first_pick(assumed_gpu(), job), job)
                                : schedule_at_random(dice, pipeline, job);
      if (!obstacle_to(schedule, assumed_gpu()).empty() || operations_of(schedule) > max_operations)
        continue;
      if (fuses_steps_in_3d && schedule.front().policy.fused_steps == 1) continue;
      if (shares_queue && schedule.back().policy.share_queue == 0) continue;
      const auto configuration = to_configuration(pipeline, schedule, job);
      if (fuses_steps_in_3d && problem->compile_seconds(configuration, job) > 1.5) continue;
      return {fmt::format("seed {}: {}\n{}", seed, text, to_string(configuration)),
              problem,
              configuration,
              schedule,
              has_windows ? random_jobs_for_windows(dice, problem->stencil(), job.alignment)
                          : random_jobs(dice, problem->stencil(), schedule.back(), job.alignment),
              text};
    }
  }
}

std::string fault_in_forms(const RandomCase& tested, std::uint64_t seed) {
  const auto& problem = *tested.problem;
  if (problem.schedule(tested.configuration, tested.jobs[0]) != tested.schedule)
    return "the configuration gives another schedule than it was made from\n" + tested.description;
  for (const auto& configuration :
       {tested.configuration, problem.first_pick(assumed_gpu(), problem.job({1920, 1080})),
        problem.rescaled(tested.configuration, tested.jobs[0], assumed_gpu(), tested.jobs[1]),
        problem.plain_configuration()}) {
    const auto verdict =
        check_schedule(problem.pipeline(), problem.schedule(configuration, tested.jobs[0]), seed);
    if (!verdict.is_correct())
      return fmt::format("{}\nwith {}\n{}", verdict.reason, to_string(configuration),
                         tested.description);
  }
  return {};
}

std::vector<std::uint64_t> case_seeds(int count) {
  const auto setting = [](const char* name, int otherwise) {
    return parse_integer(environment_variable(name).value_or("")).value_or(otherwise);
  };
  std::vector<std::uint64_t> seeds(setting("STENCILTUNE_CASES", count));
  std::iota(seeds.begin(), seeds.end(), setting("STENCILTUNE_FIRST_SEED", 0));
  return seeds;
}

}  // namespace stenciltune::core
