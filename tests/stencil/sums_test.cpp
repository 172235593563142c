// A float sum has the same bits in every configuration, and is close to the exact one.
#include <cmath>
#include <random>

#include <set>
#include "base/parallel.hpp"
#include "emulator/emulator.hpp"
#include "stencil/images.hpp"
#include "stencil/model/total.hpp"
#include "stencil/schedule/demand.hpp"
#include "support/random_case.hpp"
#include "support/support.hpp"
#include "trial/session.hpp"

namespace stenciltune::core {
namespace {

/// Of either sign, with magnitudes spread evenly from 10^least to 10^most.
std::vector<double> spread_values(std::size_t count, double least, double most) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> power(least, most);
  std::vector<double> values(count);
  for (auto& value : values) value = (random() % 2 == 0 ? 1 : -1) * std::pow(10, power(random));
  return values;
}

double total_of(const std::vector<double>& values) {
  Total total({.name = "", .type = ElementType::float64, .reduction = Reduction::sum});
  for (const double& value : values) total.add(reinterpret_cast<const char*>(&value));
  double result = 0;
  total.store(reinterpret_cast<char*>(&result));
  return result;
}

TEST(Sums, AreCloseToTheExactOneInAnyOrder) {
  for (const auto& [least, most] :
       {std::pair{-15, 15}, {-323, -300}, {280, 303}, {-320, 300}, {0, 1}}) {
    auto values = spread_values(20'000, least, most);
    long double exact = 0;  // Its own error is below 2^-49 of the magnitudes.
    long double magnitudes = 0;
    for (const double value : values) {
      exact += value;
      magnitudes += std::fabs(value);
    }
    const double total = total_of(values);
    EXPECT_LE(std::fabs(total - exact), 0x1p-45 * magnitudes) << least;
    std::sort(values.begin(), values.end());
    EXPECT_EQ(total_of(values), total);
  }
  EXPECT_EQ(total_of({1e308, 1e308, -1e308}), 1e308);
  EXPECT_EQ(total_of({1, -HUGE_VAL}), -HUGE_VAL);
  EXPECT_TRUE(std::isnan(total_of({HUGE_VAL, -HUGE_VAL})));
}

/// Values that span 30 orders of magnitude, and distinct random configurations that add them up.
struct WideSum {
  WideSum(const Size& size, std::size_t count)
      : job(problem.job(size)),
        workload{"a wide sum", buffers_for(problem.pipeline(), problem.stencil(), job)} {
    auto values = spread_values(cell_count(size), -15, 15);
    auto& pixels = workload.buffers[0].contents;
    pixels.resize(values.size() * sizeof(float));
    for (std::size_t i = 0; i < values.size(); ++i)
      store_element(ElementType::float32, values[i] = static_cast<float>(values[i]),
                    &pixels[i * sizeof(float)]);
    workload.buffers[1].expected.resize(sizeof(double));
    store_element(ElementType::float64, total_of(values), workload.buffers[1].expected.data());
    std::set<Configuration> distinct;
    for (Dice dice(1); distinct.size() < count;) {
      const auto schedule = random_schedule(dice, problem.pipeline(), job);
      const auto& [group, policy] = schedule.front();
      if (obstacle_to(schedule, assumed_gpu()).empty() &&
          demand_of(*group, policy).unrolled_operations < 300)
        distinct.insert(to_configuration(problem.pipeline(), schedule, job));
    }
    configurations = {distinct.begin(), distinct.end()};
  }

  StencilProblem problem{stencil_config(R"json("Inputs": [{"Name": "a", "Type": "float"}],
      "Reductions": [{"Name": "total", "Op": "sum", "Expression": "a(0, 0)"}])json")};
  Job job;
  Workload workload;
  std::vector<Configuration> configurations;
};

TEST(Sums, HaveTheSameBitsInRandomConfigurationsOnTheEmulator) {
  const WideSum sum({148, 11}, 6);
  parallel_for(sum.configurations.size(), [&](std::size_t i) {
    const auto& configuration = sum.configurations[i];
    EXPECT_EQ(
        Emulator({}).validate(sum.problem.program(configuration, sum.job), sum.workload).reason, "")
        << to_string(configuration);
  });
}

using GpuSums = GpuTest;

TEST_F(GpuSums, HaveTheSameBitsInAHundredRandomConfigurations) {
  const WideSum sum({2004, 1001}, 100);
  Session session({worker_command(built_program("stenciltune"))});
  std::vector<Compilation> compilations;
  compilations.reserve(sum.configurations.size());
  for (const auto& configuration : sum.configurations)
    compilations.push_back(session.compile(sum.problem.program(configuration, sum.job)));
  const Session::Slot slot(session, sum.workload);
  for (std::size_t i = 0; i < compilations.size(); ++i)
    EXPECT_EQ(slot.validate(compilations[i].executable(nullptr), 10).reason, "")
        << to_string(sum.configurations[i]);
}

}  // namespace
}  // namespace stenciltune::core
