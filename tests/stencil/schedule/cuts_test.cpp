#include "stencil/schedule/cuts.hpp"

#include "cuda/nvrtc.hpp"
#include "stencil/stencil_problem.hpp"
#include "support/programs.hpp"

namespace stenciltune::core {
namespace {

using testing::ElementsAre;

const Job large{{4096, 4096}};

std::vector<int> lengths_of(const Schedule& schedule) {
  std::vector<int> lengths;
  lengths.reserve(schedule.size());
  for (const auto& kernel : schedule) lengths.push_back(kernel.group->level_count());
  return lengths;
}

Configuration untuned(const StencilProblem& problem, const Configuration& settings = {}) {
  return problem.with_settings(problem.first_pick(assumed_gpu(), large), settings, assumed_gpu(),
                               large);
}

TEST(Cuts, TheDefaultFusesAShortChainAndCutsALongOne) {
  const StencilProblem short_chain(chain_of(3));
  EXPECT_THAT(lengths_of(short_chain.schedule(untuned(short_chain), large)), ElementsAre(4));
  const StencilProblem long_chain(chain_of(39));
  EXPECT_THAT(long_chain.schedule(untuned(long_chain), large).size(),
              testing::AllOf(testing::Gt(1), testing::Le(10)));
}

TEST(Cuts, AGroupTakesItsOwnSettings) {
  const StencilProblem problem(chain_of(4));
  const auto schedule = problem.schedule(untuned(problem, {{"fused_levels", 2},
                                                           {"tile_size_y", 2},
                                                           {"group1_fused_levels", 1},
                                                           {"group3_tile_size_y", 3}}),
                                         large);
  ASSERT_THAT(lengths_of(schedule), ElementsAre(1, 2, 2));
  EXPECT_EQ(schedule[1].policy.tile_size_y, 2);
  EXPECT_EQ(schedule[2].policy.tile_size_y, 3);
  EXPECT_THAT(error_of([&] {
                untuned(problem, {{"group9_tile_size_y", 3}});
              }),
              HasSubstr("the cut has only"));
}

TEST(Cuts, TheFastestMixTakesEachKernelFromWhereItWasFastest) {
  const StencilProblem problem(chain_of(3));
  const auto cut_into = [&](int levels, int rows) {
    return problem.schedule(untuned(problem, {{"fused_levels", levels}, {"tile_size_y", rows}}),
                            large);
  };
  const auto singles = cut_into(1, 1);
  const auto pairs = cut_into(2, 2);
  const auto mix = fastest_mix(problem.pipeline(),
                               {{singles, {1, 1, 5, 5}}, {pairs, {3, 6}}, {cut_into(4, 1), {9}}});
  EXPECT_THAT(mix, ElementsAre(singles[0], singles[1], pairs[1]));
  EXPECT_EQ(problem.schedule(to_configuration(problem.pipeline(), mix, large), large), mix);
}

TEST(Cuts, AKernelsHashIsOfItsOwnSource) {
  const StencilProblem problem(chain_of(1));
  const auto hash_with = [&](const Configuration& settings) {
    return problem.source_hash(untuned(problem, settings), large);
  };
  EXPECT_EQ(hash_with({{"strip_length", 32}}), hash_with({{"strip_length", 64}}));
  EXPECT_NE(hash_with({{"tile_size_y", 1}}), hash_with({{"tile_size_y", 2}}));
}

TEST(Cuts, AStageOfInt64IsNotSplitByRows) {
  const Pipeline pipeline(read_stencil(filter_config(
      "int32", "int32", "separable(wide, [1, 2, 1], [1, 2, 1]) >> 8",
      R"json("Stages": [{"Name": "wide", "Expression": "src(0, 0) + src(1, 0)"}],)json")));
  ASSERT_EQ(pipeline.stencil().stages[0].image.type, ElementType::int64);
  EXPECT_EQ(pipeline.group(0, 1, 1).columns, nullptr);
}

TEST(Cuts, AKernelMayHaveAnImageForEveryStage) {
  std::string sum = "s0(0, 0)";
  for (int i = 1; i <= max_stages; ++i) sum = fmt::format("s{}(1, 0), {}", i, sum);
  const StencilProblem problem(numbered_stages(max_stages, "s0(0, 1) * {0}", "sum([" + sum + "])"));
  for (const auto& source : problem.program(problem.plain_configuration(), large).sources) {
    const auto binary = compile(source, 90);
    EXPECT_GT(binary.resources.registers, 0) << binary.log;
  }
}

}  // namespace
}  // namespace stenciltune::core
