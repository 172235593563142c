#include "cuda/nvrtc.hpp"
#include "stencil/model/read_stencil.hpp"
#include "stencil/model/window_stages.hpp"
#include "stencil/schedule/wide_layout.hpp"
#include "stencil/stencil_problem.hpp"
#include "support/support.hpp"

namespace stenciltune::core {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Stencil wide_stencil(const std::string& type, const std::string& expression,
                     const std::string& more = "") {
  return read_stencil(filter_config(type, "double", expression, more));
}

std::vector<std::string> stage_names(const std::string& type, const std::string& expression,
                                     const std::string& more = "") {
  std::vector<std::string> names;
  for (const auto& stage : wide_stencil(type, expression, more).stages)
    names.push_back(stage.image.name);
  return names;
}

TEST(WideWindows, GoAnAxisAtATimeWhereThatChangesNoBit) {
  EXPECT_THAT(stage_names("uint8", "sum(window(src, 51, 31))"), ElementsAre("sum of src 51x31"));
  EXPECT_THAT(stage_names("float", "max(window(src, 51, 31))"),
              ElementsAre("max of src 51x1", "max of max of src 51x1 1x31"));
  EXPECT_THAT(stage_names("float", "sum(window(src, 51, 31))"),
              ElementsAre("weighted sum of src 51x31"));
  EXPECT_THAT(stage_names("float", "separable(src, [1], [0.5] * 33)"),
              ElementsAre("weighted sum of src 1x33"));
}

TEST(WideWindows, AreFoundInComprehensions) {
  EXPECT_THAT(stage_names("uint8", "sum(v * v for v in window(src, 21, 21))"),
              ElementsAre("sum of src 21x21"));
  EXPECT_THAT(stage_names("uint8",
                          "min(src(i, j) for i in range(-9, 10) for j in range(-9, 10) "
                          "if i * i + j * j <= 81)"),
              ElementsAre("min of src 19x19"));
  EXPECT_THAT(stage_names("uint8", "sorted(window(src, 9, 9))[-1] - sorted(window(src, 9, 9))[80]"),
              ElementsAre("rank 80 of src 9x9"));
}

TEST(WideWindows, AreFoundHoweverTheyAreSpelt) {
  const auto expect_stages = [](const char* type, const char* expression, const auto&... names) {
    EXPECT_THAT(stage_names(type, expression), ElementsAre(names...)) << expression;
  };
  expect_stages("uint8", "sum(window(src, 255, 255), 32512)", "sum of src 255x255");
  expect_stages("uint8", "max([10] + window(src, 255, 1) + window(src, 1, 255))",
                "max of src 255x255");
  expect_stages("float", "sum(src(i, j) for i in range(101) for j in range(201))",
                "weighted sum of src 101x201");
  for (const auto* type : {"uint8", "float"}) {
    expect_stages(type, "sum((i + j) * src(i, j) for j in range(1, 102) for i in range(101))",
                  "weighted sum of src 101x101");
    expect_stages(type, "max(max(src(i, j) for j in range(51)) for i in range(31))",
                  "max of src 1x51", "max of max of src 1x51 31x1");
  }
  expect_stages("float", "sum(j * sum(src(i, j) * i for i in range(51)) for j in range(31))",
                "weighted sum of src 51x1", "weighted sum of weighted sum of src 51x1 1x31");
}

TEST(WideWindows, PastAConstantBorderAnEarlierAxisGivesItsFoldOfThatConstant) {
  const auto stencil =
      wide_stencil("float", "sum(sum(src(i, j) for i in range(21)) for j in range(21))",
                   R"("Border": "constant", "BorderValue": 3,)");
  EXPECT_EQ(stencil.stages.at(0).image.border_value, 21 * 3);
}

TEST(WideWindows, OfImagesThatMayDifferInTheirBordersAreNotNested) {
  const auto* stage =
      R"json("Stages": [{"Name": "s", "Expression": "src(0, 0)", "Border": "wrap"}],)json";
  EXPECT_THAT(
      stage_names("uint8", "max(max(src(i, j) + s(i, j) for i in range(15)) for j in range(15))",
                  stage),
      testing::Each(testing::Not(HasSubstr("max of max"))));
}

TEST(WideWindows, AreNotMadeOfListsThatOnlyLookLikeThem) {
  for (const auto* expression :
       {"sum(abs(v - src(0, 0)) for v in window(src, 15, 15))",
        "sum(v * x for v in window(src, 15, 15))", "median(window(src, 5, 5) * 2)",
        "sum([v / 3 for v in window(src, 15, 15)], 1)", "max(window(src, 11, 11))"})
    EXPECT_FALSE(has_wide_windows(wide_stencil("uint8", expression))) << expression;
}

TEST(WideWindows, ReachTheStatedLimits) {
  for (const auto* expression :
       {"median(window(src, 255, 255))", "sum(v * v for v in window(src, 255, 255))",
        "max(window(src, 63, 63, 63))", "separable(src, [0.5] * 1025, [0.5] * 1025, [0.5] * 1025)",
        "correlate(src, [[0.5] * 255] * 255)",
        ("correlate(src, [[exp(-(i * i + j * j) / 3200) * cos(i / 9 + j / 7) / (2 * pi * 40**2) "
         "for i in range(-127, 128)] for j in range(-127, 128)])"),
        "sum(abs(v - 9) * 3 for v in window(src, 63, 63, 63))",
        ("max(src(i, j) for j in range(-127, 128) for i in range(-127, 128) "
         "if i * i + j * j <= 127**2)")}) {
    const StencilProblem problem(filter_config("uint16", "float", expression));
    const auto job = problem.job({512, 512, 512});
    const auto schedule = problem.schedule(problem.first_pick(assumed_gpu(), job), job);
    EXPECT_NE(method_of(*schedule[0].group, schedule[0].policy), WideMethod::plain) << expression;
  }
}

TEST(WideWindows, OpenAVolumeWithTheWidestBall) {
  const std::string ball =
      "(i, j, k) for k in r for j in r for i in r if i * i + j * j + k * k <= 31 * 31";
  const auto more = fmt::format(R"json("Constants": {{"r": "list(range(-31, 32))"}},
      "Stages": [{{"Name": "low", "Expression": "min(src{})"}}],)json",
                                ball);
  const StencilProblem problem(filter_config("uint8", "uint8", "max(low" + ball + ")", more));
  const auto job = problem.job({256, 256, 256});
  const auto schedule = problem.schedule(problem.first_pick(assumed_gpu(), job), job);
  EXPECT_EQ(schedule.size(), 2);
  for (const auto& [group, policy] : schedule)
    EXPECT_NE(method_of(*group, policy), WideMethod::plain);
}

TEST(WideWindows, TakeAnArgumentOf1025TapsForEachAxis) {
  const StencilProblem problem(
      filter_config("float", "float", "separable(src, wx, wy)",
                    R"("Arguments": [{"Name": "wx", "Type": "double", "Value": "[0.5] * 1025"},
                       {"Name": "wy", "Type": "double", "Value": "[0.25] * 1025"}],)"));
  const auto job = problem.job({512, 512});
  for (const auto& source : problem.program(problem.first_pick(assumed_gpu(), job), job).sources)
    EXPECT_GT(compile(source, 90).resources.registers, 0);
}

TEST(WideWindows, LeaveBulkyCodeToOtherKernels) {
  const auto expect_light = [](const char* type, const char* expression, const char* more = "") {
    const StencilProblem problem(filter_config(type, type, expression, more));
    const auto job = problem.job({1920, 1080});
    const auto schedule = problem.schedule(problem.first_pick(assumed_gpu(), job), job);
    EXPECT_TRUE(std::ranges::any_of(schedule, [](const auto& kernel) {
      return kernel.group->wide() != nullptr;
    })) << expression;
    for (const auto& [group, policy] : schedule) {
      if (group->wide() == nullptr) continue;
      EXPECT_LT(group->stencil.graph.size() + group->stencil.term.size(), 20) << expression;
    }
  };
  expect_light("float", "max(window(src, 101, 101)) - sum(exp(v) for v in window(src, 9, 9))");
  expect_light("double", "median(window(src, 11, 11))");
  expect_light(
      "float", "separable(src, w, w)",
      R"json("Border": "constant", "Arguments": [{"Name": "w", "Type": "float", "Value": "[0.5] * 257"}],)json");
}

TEST(WideWindows, PastALimitAreRefusedByName) {
  const auto error = [](const char* expression) {
    return error_of([&] { wide_stencil("uint8", expression); });
  };
  EXPECT_THAT(error("max(window(src, 999, 999))"), HasSubstr("998001 cells is past the limit"));
  EXPECT_THAT(error("separable(src, [1] * 2051, [1])"), HasSubstr("past the limit of 1024"));
  EXPECT_THAT(error("sum(sorted(window(src, 21, 21)))"),
              HasSubstr("wide windows are past the limit"));
  EXPECT_THAT(error("median(v - src(0, 0) for v in window(src, 21, 21))"),
              HasSubstr("unless they are the cells of one window"));
  EXPECT_THAT(error("sum(abs(v - src(0, 0)) for v in window(src, 101, 101))"),
              HasSubstr("past the limit of 20000"));
}

TEST(WideWindows, KeepTheirIdentities) {
  // The first two are those of the first release, which unrolled them.
  EXPECT_EQ(identity_of(wide_stencil("uint8", "sum(window(src, 51, 51))")), "568d06c7d8eb9580");
  EXPECT_EQ(identity_of(wide_stencil("float", "median(window(src, 15, 15))")), "6043a81c6b5b9b18");
  EXPECT_EQ(identity_of(wide_stencil("uint8", "max(window(src, 101, 101))")), "5850c2bf937bdf04");
  EXPECT_EQ(identity_of(wide_stencil("float", "separable(src, [0.5] * 129, [0.25] * 129)")),
            "d51ab3b6e649997e");
  EXPECT_EQ(identity_of(wide_stencil("uint8", "median(window(src, 31, 31))")), "43cf7649f284601b");
}

TEST(WideWindows, AConfigurationThatDoesNotNameThemStaysUnrolled) {
  const StencilProblem problem(filter_config("uint8", "int32", "sum(window(src, 41, 41))"));
  const auto job = problem.job({640, 480});
  const Configuration stored{{"share_partials", std::int64_t{1}},
                             {"strip_length", std::int64_t{64}}};
  const auto schedule = problem.schedule(problem.fitted(stored, assumed_gpu(), job), job);
  EXPECT_EQ(schedule.at(0).group->wide(), nullptr);
  EXPECT_EQ(schedule.at(0).policy.share_partials, 1);
  EXPECT_EQ(problem.schedule(problem.first_pick(assumed_gpu(), job), job)[0].policy.whole_windows,
            1);
}

}  // namespace
}  // namespace stenciltune::core
