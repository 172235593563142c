#include "base/parallel.hpp"
#include "emulator/emulator.hpp"
#include "stencil/images.hpp"
#include "stencil/schedule/wide_layout.hpp"
#include "support/case_runs.hpp"
#include "support/support.hpp"

namespace stenciltune::core {
namespace {

std::vector<std::uint64_t> wide_seeds(int count) {
  auto seeds = case_seeds(count);
  std::ranges::transform(seeds, seeds.begin(), seed_of_wide_case);
  return seeds;
}

TEST(WideProperty, RandomKernelsGiveTheReferencesBitsOnTheEmulator) {
  const auto seeds = case_seeds(20);
  parallel_for(seeds.size(), [&](std::size_t i) {
    for (auto index = 100 * seeds[i] + seeds[i] % 4;; index += 4) {
      const auto tested = random_case(seed_of_wide_case(index));
      if (is_quick_to_emulate(tested)) return expect_right_on_emulator(tested);
    }
  });
}

TEST(WideProperty, RandomSortedTilesGiveTheReferencesBitsOnTheEmulator) {
  const auto sorts = [](const ScheduledGroup& kernel) {
    return kernel.group->term && method_of(*kernel.group, kernel.policy) == WideMethod::sorted_tile;
  };
  const auto seeds = case_seeds(4);
  parallel_for(seeds.size(), [&](std::size_t i) {
    for (auto index = 1000 * seeds[i];; ++index) {
      const auto tested = random_case(seed_of_wide_case(index));
      if (std::ranges::any_of(tested.schedule, sorts) && is_quick_to_emulate(tested))
        return expect_right_on_emulator(tested);
    }
  });
}

TEST(WideProperty, RandomWideWindowsUseEveryMethod) {
  std::map<std::string_view, int> uses;
  for (std::uint64_t index = 0; index < 120; ++index) {
    const auto tested = random_case(seed_of_wide_case(index));
    for (const auto& [group, policy] : tested.schedule) {
      if (group->wide() == nullptr) continue;
      const auto method = method_of(*group, policy);
      const auto& window = *group->wide()->window;
      const bool is_tile = method == WideMethod::tile;
      const bool is_histogram = method == WideMethod::histogram;
      const auto count = [&](std::string_view use, bool holds) { uses[use] += holds ? 1 : 0; };
      count("plain", method == WideMethod::plain);
      count("running sum", method == WideMethod::running_sum);
      count("sliding histogram", is_histogram && key_bits_of(*group) <= 8);
      count("radix selection", is_histogram && key_bits_of(*group) > 8);
      count("sorted tile", method == WideMethod::sorted_tile);
      count("pairs", is_tile && policy.pack_lanes != 0);
      count("along z", is_tile && window.axis == 2);
      count("slabs", is_tile && wide_tile_of(*group, policy).slabs.size() > 1);
      count("given weights", window.argument >= 0);
      count("rounded products", window.rounds_products);
    }
  }
  for (const auto& [name, count] : uses) EXPECT_GE(count, 2) << name;
}

TEST(WideProperty, ARunningSumOfOneChannelOfManyIsRightAtTheEdges) {
  const StencilProblem problem(
      filter_config("uint8", "int32", "sum(window(src[2], 15, 3))", R"("Channels": 4,)"));
  const Policy policy{.tile_size_x = 4, .load_bytes = 16, .strip_length = 2, .whole_windows = 1};
  const Job job{{141, 3}};
  EXPECT_EQ(
      Emulator({})
          .validate(problem.program(to_configuration(policy, true), job), problem.workload(job))
          .reason,
      "");
}

TEST(WideProperty, TheReferenceGivesTheSameBitsForAWindowWholeAndUnrolled) {
  int compared = 0;
  const auto seeds = wide_seeds(150);
  for (const auto seed : seeds) {
    const auto tested = random_case(seed);
    const auto& whole = tested.problem->stencil();
    if (!whole.unrolled) continue;
    const auto& pipeline = tested.problem->pipeline();
    const auto& job = tested.jobs[0];
    const auto one = workload_from_reference(pipeline, whole, job, seed);
    const auto other = workload_from_reference(pipeline, *whole.unrolled, job, seed);
    for (std::size_t i = 0; i < one.buffers.size(); ++i) {
      if (one.buffers[i].role != Role::output) continue;
      EXPECT_EQ(compare_on_host(one, one.buffers[i], other.buffers[i].expected).reason, "")
          << tested.description;
    }
    ++compared;
  }
  EXPECT_GT(2 * compared, seeds.size());
}

using GpuWideProperty = GpuTest;

TEST_F(GpuWideProperty, RandomKernelsGiveTheReferencesBits) {
  expect_right_on_gpu(wide_seeds(1000));
}

}  // namespace
}  // namespace stenciltune::core
