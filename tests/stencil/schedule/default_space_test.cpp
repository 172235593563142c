#include "stencil/schedule/default_space.hpp"

#include <algorithm>

#include "stencil/schedule/parameters.hpp"
#include "stencil/stencil_problem.hpp"
#include "support/support.hpp"

namespace stenciltune::core {
namespace {

Config dense_filter(int side) {
  return filter_config("float", "float", "correlate(src, w)",
                       fmt::format(R"("Arguments": [{{"Name": "w", "Type": "float",
                  "Value": "[[1 for i in range({0})] for j in range({0})]"}}],)",
                                   side));
}

TEST(Demand, CountsOnlyTheWarmUpThatAResultNeeds) {
  // Each multiply-add of a dense filter serves one cell.
  EXPECT_EQ(StencilProblem(dense_filter(9)).pipeline().group(0, 0, 1).shared.warm_up_operations, 0);
  // A row's sum, of two additions, serves five.
  const StencilProblem box(
      filter_config("float", "float", "sum(src(-1, j) + src(0, j) + src(1, j) for j in range(5))"));
  EXPECT_EQ(box.pipeline().group(0, 0, 1).shared.warm_up_operations, 2 * 4);
}

std::vector<Policy> starts_of(const StencilProblem& problem, const Job& job) {
  std::vector<Policy> policies;
  for (const auto& point : problem.starting_points(assumed_gpu(), job))
    policies.push_back(problem.schedule(point, job).front().policy);
  return policies;
}

TEST(SharedPartials, CarryARowsSumOfSquaresAndNotEachSquare) {
  const StencilProblem problem(
      filter_config("uint8", "int32", "sum(v * v for v in window(src, 9, 9))"));
  const auto& shared = problem.pipeline().group(0, 0, 1).shared;
  EXPECT_EQ(shared.carried_words, 8);
  EXPECT_EQ(shared.operations, 9 + 8 + 8);
}

TEST(StartingPoints, BeginWithTheFirstPick) {
  for (const auto* name : {"gaussian5", "harris", "jacobi1000", "fdtd3d"}) {
    const StencilProblem problem(load_config(name));
    const auto job = problem.job(problem.sizes().front());
    EXPECT_EQ(problem.starting_points(assumed_gpu(), job).front(),
              problem.first_pick(assumed_gpu(), job))
        << name;
  }
}

TEST(StartingPoints, AreOfSeveralKindsAndLieInTheDefaultSpace) {
  for (const int side : {5, 9, 15}) {
    const StencilProblem problem(dense_filter(side));
    const auto job = problem.job({4096, 4096});
    const auto policies = starts_of(problem, job);
    EXPECT_THAT(policies, testing::Contains(testing::Field(&Policy::use_shmem, 1))) << side;
    EXPECT_THAT(policies, testing::Contains(testing::Field(&Policy::use_shmem, 0))) << side;
    const auto space = problem.space(assumed_gpu(), job);
    for (const auto& point : problem.starting_points(assumed_gpu(), job))
      EXPECT_TRUE(space.has(point)) << to_string(point);
  }
}

TEST(StartingPoints, LieInsideTheConfigsSpace) {
  for (
      const auto* section :
      {R"("TuningParameters": [{"Name": "block_size_x", "Values": [96, 192]}, {"Name": "tile_size_y", "Values": [5]}])",
       R"("TuningParameters": [{"Name": "use_shmem", "Values": [1]}, {"Name": "tile_size_x", "Values": [3]}])",
       R"("Conditions": [{"Expression": "block_size_x * block_size_y == 512 and tile_size_x < 4"}])"}) {
    const StencilProblem problem(stencil_config(
        R"json("Inputs": [{"Name": "a", "Type": "uint8"}],
        "Outputs": [{"Name": "b", "Type": "uint8", "Expression": "max(window(a, 5, 5))"}])json",
        fmt::format(R"("ConfigurationSpace": {{{}}})", section)));
    for (const auto& job : {problem.job({1920, 1080}), problem.job({1001, 77})}) {
      for (const auto& point : problem.starting_points(assumed_gpu(), job))
        EXPECT_TRUE(problem.space(assumed_gpu(), job).locate(point)) << section << to_string(point);
    }
  }
}

TEST(LateHalos, LeaveAStarOnlyItsOwnColumnToKeep) {
  const StencilProblem problem(load_config("star3d_r4"));
  const Policy policy{.strip_length = 16, .late_halos = 1};
  const auto& reads = problem.pipeline().group(0, 0, 1).windows(policy).reads;
  ASSERT_EQ(reads.size(), 2);
  EXPECT_EQ(std::pair(reads[0].low, reads[0].high), std::pair(Offset{0, 0, -4}, Offset{0, 0, 4}));
  EXPECT_EQ(std::pair(reads[1].low, reads[1].high), std::pair(Offset{-4, -4, 0}, Offset{4, 4, 0}));
}

TEST(LateHalos, AreRefusedForABox) {
  const StencilProblem problem(load_config("box27"));
  EXPECT_THAT(error_of([&] {
                problem.with_settings({}, {{"late_halos", std::int64_t{1}}}, assumed_gpu(),
                                      problem.job({64, 64, 64}));
              }),
              HasSubstr("late_halos=1: it needs a star-shaped stencil"));
}

TEST(StartingPoints, IncludeFusedStepsAndLeadWithThemWhereMemorySetsTheTime) {
  const auto first_and_most = [](const std::string& expression, int steps) {
    const StencilProblem problem(stencil_config(fmt::format(
        R"("Inputs": [{{"Name": "u", "Type": "float"}}],
           "Outputs": [{{"Name": "v", "Type": "float", "Feeds": "u", "Expression": "{}"}}])",
        expression)));
    const auto policies = starts_of(problem, {{4096, 4096}, steps});
    int most = 1;
    for (const auto& policy : policies) most = std::max(most, policy.fused_steps);
    return std::pair(policies.front().fused_steps, most);
  };
  const auto* star = "u(0, -1) + u(-1, 0) + u(1, 0) + u(0, 1)";
  EXPECT_EQ(first_and_most(star, 1), std::pair(1, 1));
  EXPECT_THAT(first_and_most(star, 3).second, testing::AnyOf(2, 3));
  EXPECT_GE(first_and_most(star, 100).first, 4);
}

}  // namespace
}  // namespace stenciltune::core
