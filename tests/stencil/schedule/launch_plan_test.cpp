#include "stencil/schedule/launch_plan.hpp"

#include "emulator/emulator.hpp"
#include "stencil/schedule/parameters.hpp"
#include "stencil/stencil_problem.hpp"
#include "support/support.hpp"

namespace stenciltune::core {
namespace {

/// Inputs `a` to `d`, each fed by the expression in its place unless that is empty.
StencilProblem solver(const std::vector<std::string>& expressions, const std::string& further) {
  std::string inputs;
  std::string outputs;
  char name = 'a';
  for (const auto& expression : expressions) {
    inputs +=
        fmt::format(R"({}{{"Name": "{}", "Type": "int16"}})", inputs.empty() ? "" : ",", name);
    if (!expression.empty()) {
      outputs += fmt::format(
          R"({0}{{"Name": "new_{1}", "Type": "int16", "Feeds": "{1}", "Expression": "{2}"}})",
          outputs.empty() ? "" : ",", name, expression);
    }
    ++name;
  }
  return StencilProblem(stencil_config(
      fmt::format(R"("Inputs": [{}], "Outputs": [{}], {})", inputs, outputs, further)));
}

constexpr Policy small_tile{.block_size_y = 2, .tile_size_x = 2, .load_bytes = 4, .store_bytes = 4};

/// How many images a pass in the middle of a job stores.
int images_stored(const StencilProblem& problem) {
  const auto schedule = problem.schedule(to_configuration(small_tile, true), {{64, 64}, 9});
  const auto plan = launch_plan(problem.pipeline(), schedule);
  int count = 0;
  for (std::size_t i = 0; i < schedule.size(); ++i) {
    const auto& group = *schedule[i].group;
    for (const auto& image :
         std::span(plan.kernels[i].images).subspan(group.sources.size(), group.results.size()))
      count += host::wanted_in_pass(image.stored, 4, 9) == kernel::Wanted::nothing ? 0 : 1;
  }
  return count;
}

void expect_right_over_any_steps(const StencilProblem& problem) {
  Emulator emulator({.sanitize = false});
  for (int steps = 1; steps <= 7; ++steps) {
    const Job job{{21, 9}, steps, 4, true};
    for (const auto& configuration :
         {to_configuration(small_tile, true), problem.plain_configuration()})
      EXPECT_EQ(
          emulator.validate(problem.program(configuration, job), problem.workload(job)).reason, "");
  }
}

constexpr auto mix = "(a(-1, 0) + a(0, 1) - b(0, 0) + 3 * c(0, 0)) % 1000";
constexpr auto open_border = R"("Border": "reflect")";
constexpr auto interior = R"("Border": "interior")";

TEST(Rotation, AChainOfCopiesStoresOneImage) {
  for (const auto* border : {open_border, interior}) {
    const auto problem = solver({mix, "a(0, 0)", "b(0, 0)"}, border);
    EXPECT_EQ(images_stored(problem), 1);
    expect_right_over_any_steps(problem);
  }
}

TEST(Rotation, ACopyIsStoredWhereItsOwnMarginIsRead) {
  const auto problem = solver({"(a(0, 0) + b(1, 0)) % 1000", "a(0, 0)"}, interior);
  EXPECT_EQ(images_stored(problem), 2);
  expect_right_over_any_steps(problem);
}

TEST(Rotation, OfCopiesInARingOneIsStored) {
  const auto problem = solver({mix, "c(0, 0)", "b(0, 0)"}, open_border);
  EXPECT_EQ(images_stored(problem), 2);
  expect_right_over_any_steps(problem);
}

TEST(Rotation, AnInputThatIsNotFedCanBeHandedOn) {
  const auto problem = solver({mix, "c(0, 0)", ""}, interior);
  EXPECT_EQ(images_stored(problem), 1);
  expect_right_over_any_steps(problem);
}

TEST(Rotation, AStageIsStoredIntoTheOutputThatCopiesIt) {
  const auto problem = solver(
      {"(a(0, 0) + s(1, 0) - c(0, 0)) % 1000", "s(0, 0)", "b(0, 0)"},
      R"json("Stages": [{"Name": "s", "Type": "int16", "Expression": "b(0, 0) - a(0, -1)"}])json");
  EXPECT_EQ(images_stored(problem), 2);
  expect_right_over_any_steps(problem);
}

TEST(Rotation, AnOutputThatFeedsNothingIsStoredOnce) {
  const StencilProblem problem(stencil_config(R"json("Inputs": [{"Name": "a", "Type": "int16"}],
      "Outputs": [{"Name": "b", "Type": "int16", "Feeds": "a", "Expression": "a(1, 0) ^ a(0, 1)"},
                  {"Name": "slope", "Type": "int16", "Expression": "a(1, 0) - a(0, 0)"}])json"));
  EXPECT_EQ(images_stored(problem), 1);
  expect_right_over_any_steps(problem);
}

TEST(EarlyStart, EveryLaunchOfASmallJobButItsFirstStartsEarly) {
  const StencilProblem problem(load_config("jacobi1000"));
  const auto early_launches = [&](const Size& size) {
    const auto job = problem.job(size);
    const auto launches = problem.program(problem.first_pick(assumed_gpu(), job), job).launches;
    EXPECT_FALSE(launches.front().starts_early);
    return 1.0 * std::ranges::count_if(launches, &Launch::starts_early) /
           (std::ssize(launches) - 1);
  };
  EXPECT_EQ(early_launches({256, 256}), 1);
  EXPECT_EQ(early_launches({8192, 8192}), 0);
}

TEST(SpreadRows, ServeSmallJobsAndAreNotLentToLargeOnes) {
  const StencilProblem problem(load_config("jacobi1000"));
  const auto untuned = problem.first_pick(assumed_gpu(), problem.job({256, 256}));
  EXPECT_EQ(to_policy(untuned).spread_rows, 1);
  EXPECT_TRUE(problem.can_borrow(untuned, assumed_gpu(), problem.job({300, 200})));
  EXPECT_FALSE(problem.can_borrow(untuned, assumed_gpu(), problem.job({4096, 4096})));
}

TEST(FusedStepsIn3D, AWinnerKeepsItsStripAtItsOwnSizeAlone) {
  const StencilProblem problem(load_config("j3d7pt"));
  const auto tuned = problem.job({512, 512, 512});
  auto winner = problem.first_pick(assumed_gpu(), tuned);
  winner["strip_length"] = std::int64_t{384};
  EXPECT_EQ(problem.rescaled(winner, tuned, assumed_gpu(), tuned), winner);
  EXPECT_LE(to_policy(problem.rescaled(winner, tuned, assumed_gpu(), problem.job({128, 128, 128})))
                .strip_length,
            64);
}

TEST(LongJobs, TheBuffersOfASearchHoldTheReductionsOfAllSteps) {
  const auto problem = solver(
      {"a(1, 0)"},
      R"json("Steps": 5000, "Reductions": [{"Name": "total", "Op": "sum", "Expression": "a(0, 0)"}])json");
  const auto job = problem.shortened(problem.job({8, 8}));
  ASSERT_LT(job.steps, 5000);
  EXPECT_GE(problem.workload(job).buffers.at(2).bytes, 5000 * sizeof(std::int64_t));
  EXPECT_EQ(problem.workload({{8, 8}, 4}).buffers.back().bytes, 32U * kernel::tallies_bytes);
}

}  // namespace
}  // namespace stenciltune::core
