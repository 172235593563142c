#include <nlohmann/json.hpp>
#include <thread>

#include "base/text.hpp"
#include "image/array.hpp"
#include "space/sampler.hpp"
#include "support/fake_gpu.hpp"
#include "support/support.hpp"
#include "trial/compile_pool.hpp"
#include "trial/gpu_runner.hpp"
#include "tuning/load_problem.hpp"

namespace stenciltune::core {
namespace {

TEST(CompilePool, AnAbandonedCompilationFreesItsCore) {
  const FakeGpu gpu({.endless_source = "endless"});
  CompilePool pool(worker_command(""), 1);
  const auto endless = pool.compile({{{"endless", "k"}}, {}}, 90);
  while (gpu.count("compile") == 0) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  pool.abandon(endless);
  EXPECT_EQ(error_of([&] { endless.executable(nullptr); }), "interrupted");
  EXPECT_TRUE(pool.compile({{{"brief", "k"}}, {}}, 90).executable(nullptr).verdict().is_correct());
}

TEST(TimeBudget, StartsNoKernelThatCannotCompileInTime) {
  const FakeGpu gpu;
  Session session({worker_command("")});
  for (const auto& name : {Path("conv7"), source_folder() / "examples/kernels/copy.json"}) {
    const auto problem = load_problem(load_config(name));
    const auto job = problem->job(problem->sizes().front());
    GpuRunner runner(session, *problem, job, Cache::cold);
    const auto space = problem->space(session.gpu(), job);
    Random random(1);
    const auto untried = space.configuration(Sampler(space).sample(random).value_or(Point{}));
    EXPECT_FALSE(runner.has_time_for(untried, 0.01)) << name;
    EXPECT_TRUE(runner.has_time_for(untried, 100)) << name;
  }
}

/// Lines of progress come before the JSON.
Json first_result(const Outcome& outcome) {
  return Json::parse(outcome.output.substr(outcome.output.find('{')))["results"][0];
}

class TuneCommand : public testing::Test {
 protected:
  Outcome tune(std::vector<std::string> words) const {
    words.insert(words.begin(), {"tune", "--db", folder_.path() / "results.db"});
    return run_cli(words);
  }

  TemporaryFolder folder_;
};

TEST_F(TuneCommand, SaysWhenTheBudgetCannotHoldOneCandidate) {
  const FakeGpu gpu({.delay_ms = 20});
  const auto output = [&](const char* budget) {
    return tune({"gaussian3", "--size", "64x64", "--budget", budget}).output;
  };
  EXPECT_THAT(output("10ms"), HasSubstr("the budget of 0.01 s cannot hold even the first"));
  EXPECT_THAT(output("2"), testing::Not(HasSubstr("cannot hold")));
}

TEST_F(TuneCommand, SlowKernelsHaveFewerFinalists) {
  const auto timings = [&](double scale, const char* size) {
    const FakeGpu gpu({.scale = scale});
    EXPECT_EQ(tune({"gaussian3", "--size", size, "--budget", "8"}).status, 0);
    return gpu.count("time");
  };
  const int plain_and_candidates = 1 + 8;
  EXPECT_EQ(timings(1, "64x64"), plain_and_candidates + 6);
  EXPECT_EQ(timings(1000, "64x65"), plain_and_candidates + 2);
}

TEST_F(TuneCommand, TimesOnTheUsersImageAndReusesNoOtherTimes) {
  const FakeGpu gpu;
  const auto image = folder_.path() / "image.npy";
  write_image(image, {ElementType::uint8, {2, 3}, "pixels"});
  ASSERT_EQ(tune({"gaussian3", "--size", "3x2", "--budget", "3"}).status, 0);
  EXPECT_EQ(gpu.count("sample"), 0);
  const auto result = first_result(tune({"gaussian3", "--in", image, "--budget", "3", "--json"}));
  EXPECT_EQ(gpu.count("sample pixels"), 1);
  EXPECT_EQ(result["size"], "3x2");
  EXPECT_EQ(result["evaluated"], 3);
  EXPECT_THAT(tune({"gaussian3", "--in", image, "--size", "4x4"}).output,
              HasSubstr("is 3x2, but the input 'src' must be 4x4"));
  EXPECT_THAT(tune({"gaussian3", "box5", "--in", image}).output,
              HasSubstr("--in takes one CONFIG"));
}

using GpuTuneCommand = GpuTest;

TEST_F(GpuTuneCommand, ValidatesOnTestValuesBetweenTimingsOnTheUsersImage) {
  const TemporaryFolder folder;
  const auto image = folder.path() / "image.npy";
  write_image(image, {ElementType::uint8, {300, 400}, std::string(120'000, 'x')});
  const auto outcome = run_cli({"tune", "gaussian3", "--in", image, "--budget", "4", "--json",
                                "--db", folder.path() / "results.db"});
  const auto result = first_result(outcome);
  EXPECT_EQ(result["best"]["confirmed"], true);
  EXPECT_TRUE(result["failures"].empty());
}

}  // namespace
}  // namespace stenciltune::core
