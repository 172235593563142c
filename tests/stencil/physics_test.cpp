#include <numbers>
#include <numeric>

#include "base/files.hpp"
#include "base/text.hpp"
#include "emulator/emulator.hpp"
#include "stencil/images.hpp"
#include "stencil/stencil_problem.hpp"
#include "support/support.hpp"

namespace stenciltune::core {
namespace {

using Values = std::vector<double>;

/// The outputs of the untuned kernels, on the emulator.
std::vector<Values> solved(const StencilProblem& problem, const Size& size, int steps,
                           const std::vector<Values>& inputs) {
  static Emulator emulator({.sanitize = false});
  auto job = problem.job(size);
  job.steps = steps;
  auto buffers = buffers_for(problem.pipeline(), problem.stencil(), job);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const int bytes = size_of(buffers[i].type);
    buffers[i].contents.resize(buffers[i].bytes);
    for (std::size_t at = 0; at < inputs[i].size(); ++at)
      store_element(buffers[i].type, inputs[i][at], &buffers[i].contents[at * bytes]);
  }
  const auto untuned = problem.first_pick(assumed_gpu(), problem.job({512, 512, 512}));
  EXPECT_EQ(emulator.run(problem.program(untuned, job), buffers).reason, "");
  std::vector<Values> outputs;
  for (const auto& buffer : buffers) {
    if (buffer.role != Role::output) continue;
    auto& values = outputs.emplace_back();
    for (std::size_t at = 0; at < buffer.bytes; at += size_of(buffer.type))
      values.push_back(load_element(buffer.type, &buffer.contents[at]));
  }
  return outputs;
}

/// The largest error of a plane wave that crosses a periodic cube, after a time that is the same
/// for every `side`. `frequency` takes the exact one, in radians a step, to the one to expect.
double wave_error(int side, const std::function<double(double)>& frequency) {
  constexpr double slowness = 0.1;
  const auto text = read_file(source_folder() / "configs/acoustic8.json", 1 << 20);
  const StencilProblem problem(parse_config(
      replace_all(replace_all(text, "float", "double"), R"("constant")", R"("wrap")"), "wave"));
  const double k = 2 * std::numbers::pi / side;
  const double omega = frequency(std::sqrt(3 * 0.01 / slowness) * k);
  const auto wave = [&](int step) {
    Values u;
    for (int i = 0; i < side * side * side; ++i) {
      const int diagonal = i % side + i / side % side + i / side / side;
      u.push_back(std::sin(k * diagonal - omega * step));
    }
    return u;
  };
  const auto exact = wave(side);
  const auto got =
      solved(problem, {side, side, side}, side,
             {wave(0), wave(-1), Values(exact.size(), slowness), Values(exact.size())});
  double error = 0;
  for (std::size_t i = 0; i < exact.size(); ++i)
    error = std::max(error, std::abs(got.at(0).at(i) - exact[i]));
  return error;
}

TEST(Physics, AWavesErrorFallsAtSecondOrderInTime) {
  const auto exact = [](double omega) { return omega; };
  EXPECT_NEAR(std::log2(wave_error(12, exact) / wave_error(24, exact)), 2, 0.15);
}

TEST(Physics, AWavesErrorFallsAtEighthOrderInSpace) {
  const auto of_leapfrog = [](double omega) { return 2 * std::asin(omega / 2); };
  EXPECT_NEAR(std::log2(wave_error(12, of_leapfrog) / wave_error(24, of_leapfrog)), 8, 0.3);
}

TEST(Physics, TheLatticeConservesMassAroundObstacles) {
  const Size size{16, 7, 5};
  Random random(1);
  Values start(19 * cell_count(size));
  Values solid(cell_count(size));
  for (auto& value : start) value = static_cast<double>(48 + random() % 16) / 1024;
  for (auto& value : solid) value = random() % 8 == 0 ? 1 : 0;
  const auto end = solved(StencilProblem(load_config("lbm_d3q19")), size, 20, {start, solid}).at(0);
  EXPECT_NEAR(std::reduce(end.begin(), end.end()) / std::reduce(start.begin(), start.end()), 1,
              1e-6);
  // At equilibrium, twelve times as much rests as moves along a diagonal.
  const auto mass_in = [&](int direction) {
    const auto first = end.begin() + direction * cell_count(size);
    return std::reduce(first, first + cell_count(size));
  };
  EXPECT_GT(mass_in(9), 5 * mass_in(0));
}

TEST(Physics, TheCavitysLidDrivesAFlowAndAddsNoMass) {
  const Size size{16, 16};
  const auto outputs =
      solved(StencilProblem(load_config((source_folder() / "examples/cavity.json").string())), size,
             200, {Values(9 * cell_count(size))});
  EXPECT_NEAR(std::reduce(outputs.at(0).begin(), outputs.at(0).end()), 0, 1e-4);
  EXPECT_THAT(outputs.at(1).at(8), testing::AllOf(testing::Gt(0.7), testing::Lt(1)));
  EXPECT_LT(outputs.at(1).back(), 0.01);
}

}  // namespace
}  // namespace stenciltune::core
