#include "stencil/schedule/cost_model.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "cuda/nvrtc.hpp"
#include "stencil/schedule/cost_network.hpp"
#include "stencil/stencil_problem.hpp"
#include "support/support.hpp"

namespace stenciltune::core {
namespace {

TEST(CostNetwork, ScalesEachPartOfAGuessByABoundedFactor) {
  const CostNetwork network(Json::parse(
      R"({"hidden": [[1, 0], [0, -1], [1, 0]], "output": [[0.4, 5], [1, 0], [0.1, 0]]})"));
  const auto unit = [](double sum) { return sum / (1 + std::exp(-sum)); };
  EXPECT_NEAR(network.corrected({{10, 3}, {2, 1}}),
              std::hypot(10 * std::exp(0.4 * unit(3) + unit(-1) + 0.1), 3 * std::exp(2)), 1e-4);
  for (const auto& other : {Guess{{10, 3}, {2}}, Guess{{10}, {2, 1}}}) {
    EXPECT_THAT(error_of([&] { network.corrected(other); }),
                testing::HasSubstr("fitted to other features"));
  }
}

double estimate_for(const std::string& expression, const Size& size) {
  const StencilProblem problem(filter_config("uint8", "uint8", expression));
  const auto job = problem.job(size);
  double time = 0;
  for (const auto& kernel : problem.schedule(problem.first_pick(assumed_gpu(), job), job))
    time += estimated_time(kernel, assumed_gpu(), job);
  return time;
}

TEST(CostModel, ExpectsMoreCellsAndMoreWorkToTakeLonger) {
  for (const auto* expression : {"max(window(src, 3, 3))", "median(window(src, 21, 21))"}) {
    EXPECT_GT(estimate_for(expression, {8192, 8192}), 3 * estimate_for(expression, {2048, 2048}))
        << expression;
  }
  EXPECT_GT(estimate_for("median(window(src, 5, 5))", {4096, 4096}),
            2 * estimate_for("max(window(src, 3, 3))", {4096, 4096}));
}

TEST(CostModel, ExpectsALargerTileToTakeLongerToCompile) {
  const StencilProblem problem(filter_config("float", "float", "median(window(src, 5, 5))"));
  const auto& group = problem.pipeline().group(0, 0, 1);
  const KernelCost small(group, {.share_partials = 1});
  const KernelCost large(group, {.tile_size_x = 4, .tile_size_y = 4, .share_partials = 1});
  EXPECT_GT(large.compile_seconds(), 1.3 * small.compile_seconds());
  EXPECT_GT(large.registers(), small.registers());
}

TEST(CostModel, PicksNoTileThatSpillsALargeWindow) {
  const StencilProblem problem(filter_config(
      "double", "double",
      "correlate(src, [[(1 + (i * 7 + j * 3) % 11) / 64 for i in range(25)] for j in range(25)])",
      R"("Border": "interior",)"));
  const auto job = problem.job({2560, 2560});
  for (const auto& source : problem.program(problem.first_pick(assumed_gpu(), job), job).sources)
    EXPECT_LT(compile(source, 90).resources.spill_bytes, 1000);
}

Policy first_policy(const std::string& expression, const Size& size) {
  const StencilProblem problem(filter_config("float", "float", expression));
  const auto job = problem.job(size);
  return problem.schedule(problem.first_pick(assumed_gpu(), job), job).front().policy;
}

TEST(CostModel, ReadsALargeWrittenOutBoxFromSharedMemory) {
  const std::string square = " for j in range(-10, 11) for i in range(-10, 11))";
  const std::string cube = " for k in range(-5, 6) for j in range(-5, 6) for i in range(-5, 6))";
  const std::string bilateral = "src(i, j) * exp(-(src(i, j) - src(0, 0)) ** 2 - i * i - j * j)";
  EXPECT_EQ(first_policy("sum(" + bilateral + square, {4096, 4096}).use_shmem, 1);
  EXPECT_EQ(first_policy("sum(abs(src(i, j, k) - src(0, 0, 0))" + cube, {256, 256, 256}).use_shmem,
            1);
}

TEST(CostModel, LeavesAFewFarReadsToThePlainKernelAndExpectsItToCompileAtOnce) {
  for (const int reach : {23, 40}) {
    const StencilProblem problem(filter_config(
        "float", "float", fmt::format("src(-{0}, -{0}) * src({0}, {0}) + src(0, 0)", reach)));
    const auto job = problem.job({4096, 4096});
    const auto pick = problem.first_pick(assumed_gpu(), job);
    EXPECT_EQ(problem.schedule(pick, job).front().policy.use_registers, 0) << reach;
    EXPECT_LT(problem.compile_seconds(pick, job), 0.5) << reach;
  }
}

TEST(CostModel, KeepsAWindowWholeRatherThanWriteItOutInAPlainKernel) {
  const StencilProblem problem(filter_config(
      "float", "float", "correlate(src, [[[(i - 8) / 16 for i in range(22)] for j in range(39)]])",
      R"("Border": "constant",)"));
  ASSERT_TRUE(problem.pipeline().tries_unrolled());
  const Job job{{1920, 1080}};
  EXPECT_NE(problem.schedule(problem.first_pick(assumed_gpu(), job), job)[0].group->wide(),
            nullptr);
}

}  // namespace
}  // namespace stenciltune::core
