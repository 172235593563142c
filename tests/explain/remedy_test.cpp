#include "explain/remedy.hpp"

#include "stencil/stencil_problem.hpp"
#include "support/support.hpp"

namespace stenciltune::core {
namespace {

/// What is suggested, from `settings` on the first starting point, where `ideal` would lift a
/// limit.
std::string suggestion(const Config& config, const Configuration& settings,
                       const Configuration& ideal, const Overrides& overrides = {}) {
  const StencilProblem problem(config, overrides);
  const Subject subject{problem, problem.job({4096, 4096}), assumed_gpu()};
  const auto start = problem.first_pick(subject.gpu, subject.job);
  return to_string(usable_remedy(subject,
                                 problem.with_settings(start, settings, subject.gpu, subject.job),
                                 {Limit::latency, 1, "", {ideal}}));
}

TEST(Remedy, GoesNoFurtherThanTheDefaultSpace) {
  const auto from = [](int steps) {
    return suggestion(load_config("jacobi"),
                      {{"fused_steps", steps}, {"tile_size_y", 4}, {"tile_size_x", 2}},
                      {{"fused_steps", 2 * steps}}, {.steps = 1000});
  };
  EXPECT_EQ(from(4), "fused_steps=8");
  EXPECT_EQ(from(8), "fused_steps=12");
  EXPECT_EQ(from(12), "");
}

TEST(Remedy, KeepsToTheValuesAndConditionsOfTheConfig) {
  const auto under = [](const char* condition) {
    const auto config = stencil_config(
        R"json("Inputs": [{"Name": "src", "Type": "float"}],
               "Outputs": [{"Name": "dst", "Type": "float", "Expression": "src(1, 1)"}])json",
        fmt::format(R"("ConfigurationSpace": {{"Conditions": [{{"Expression": "{}"}}],
            "TuningParameters": [{{"Name": "block_size_y", "Values": [1, 4, 6]}}]}})",
                    condition));
    return suggestion(config, {{"block_size_x", 32}, {"block_size_y", 4}}, {{"block_size_y", 8}});
  };
  EXPECT_EQ(under("block_size_y > 0"), "block_size_y=6");
  EXPECT_EQ(under("block_size_x * block_size_y <= 128"), "");
}

}  // namespace
}  // namespace stenciltune::core
