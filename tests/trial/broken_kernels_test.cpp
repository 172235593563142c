#include <unistd.h>

#include "base/text.hpp"
#include "cuda/device.hpp"
#include "cuda/nvrtc.hpp"
#include "stencil/stencil_problem.hpp"
#include "support/flawed_problem.hpp"
#include "support/support.hpp"
#include "trial/awkward_checks.hpp"
#include "tuning/tune.hpp"

namespace stenciltune::core {
namespace {

struct Broken {
  std::string flaw;
  Status status;
  std::string reason;
};

const std::vector<Broken> broken_kernels{
    {"writes_part", Status::wrong, "'dst' has 1 wrong value;"},
    {"writes_nothing", Status::wrong, "wrong values; element 0 is"},
    {"writes_nan", Status::wrong, "element 1 is nan"},
    {"writes_past_end", Status::wrong, "it wrote outside 'dst'"},
    {"writes_before_start", Status::wrong, "it wrote outside 'dst'"},
    {"writes_input", Status::wrong, "it wrote into its input 'src'"},
    {"needs_whole_tiles", Status::wrong, "at 301x1: 'dst' has 1 wrong value; element 300 is"},
    {"too_many_registers", Status::launch_refused, "launching a kernel"},
    {"reads_wild", Status::faulted, ""},
    {"traps", Status::faulted, ""},
    {"loops", Status::timed_out, "it ran for more than"},
};

Config decaying(const std::string& expression) {
  return stencil_config(fmt::format(
      R"("Inputs": [{{"Name": "u", "Type": "uint8"}}], "Steps": 1000,
         "Outputs": [{{"Name": "v", "Type": "uint8", "Feeds": "u", "Expression": "{}"}}])",
      expression));
}

/// All of it is 0 after eight steps, and so is what its candidates compute in its place.
class DecayingProblem : public StencilProblem {
 public:
  DecayingProblem() : StencilProblem(decaying("(u(-1, 0) + u(1, 0)) >> 2")) {}

  Program program(const Configuration& configuration, const Job& job) const override {
    return configuration == plain_configuration() ? StencilProblem::program(configuration, job)
                                                  : impostor_.program(configuration, job);
  }

 private:
  StencilProblem impostor_{decaying("(u(-1, 0) + u(1, 0)) // 5")};
};

TEST(BrokenKernels, AreCaughtOnTheEmulator) {
  const FlawedProblem problem({}, 1);
  const EmulatedChecks checks(problem, assumed_gpu());
  Emulator emulator({});
  const auto right = checks.check(FlawedProblem::candidate("none", 2), emulator);
  EXPECT_TRUE(right.is_correct()) << right.reason;
  for (const auto& [flaw, status, reason] : broken_kernels) {
    if (status == Status::launch_refused || status == Status::timed_out) continue;
    const auto verdict = checks.check(FlawedProblem::candidate(flaw), emulator);
    // The address sanitizer stops a stray store before any comparison.
    const bool is_stray = reason.find("outside") != std::string::npos;
    EXPECT_EQ(verdict.status, is_stray ? Status::faulted : status) << flaw;
    EXPECT_THAT(verdict.reason, HasSubstr(is_stray ? "heap-buffer-overflow" : reason)) << flaw;
  }
  Emulator impatient({.timeout_seconds = 0.3});
  EXPECT_EQ(checks.check(FlawedProblem::candidate("loops"), impatient).status, Status::timed_out);
}

TEST(BrokenKernels, TheOneThatMustBeRefusedReallyNeedsTooManyRegisters) {
  const auto program =
      FlawedProblem({}, 1).program(FlawedProblem::candidate("too_many_registers"), {});
  EXPECT_GT(compile(program.sources[0], 90).resources.registers * program.launches[0].block[0],
            65536);
}

TEST(BrokenKernels, CannotHideBehindValuesThatDecay) {
  const DecayingProblem problem;
  const auto job = problem.shortened(problem.job({64, 8}));
  const auto candidate = problem.first_pick(assumed_gpu(), job);
  Emulator emulator({});
  ASSERT_TRUE(
      emulator.validate(problem.program(candidate, job), problem.workload(job)).is_correct());
  EXPECT_EQ(EmulatedChecks(problem, assumed_gpu()).check(candidate, emulator).status,
            Status::wrong);
}

class GpuBrokenKernels : public GpuTest {
 protected:
  static SessionOptions options() { return {worker_command(built_program("stenciltune"))}; }

  static Executable executable_of(Session& session, const Program& program) {
    return session.compile(program).executable(nullptr);
  }

  TemporaryFolder folder_;
  Store store_{folder_.path() / "results.db", Access::write};
};

TEST_F(GpuBrokenKernels, AThirdOfTheSpaceIsBrokenAndTheFastestRightOneWins) {
  std::vector<std::string> flaws;
  flaws.reserve(broken_kernels.size());
  for (const auto& broken : broken_kernels) flaws.push_back(broken.flaw);
  const FlawedProblem problem(flaws, 22);
  const auto job = problem.job(problem.sizes()[0]);
  Session session(options());
  const TuneOptions everything{.budget = {}, .strategy = "random"};

  const auto tuned = tune(session, store_, problem, job, everything);
  ASSERT_TRUE(tuned.best);
  EXPECT_EQ(tuned.best->configuration, FlawedProblem::candidate("none", 2));
  EXPECT_EQ(tuned.evaluated, 33);
  EXPECT_EQ(tuned.failures, (decltype(tuned.failures){{Status::wrong, 7},
                                                      {Status::launch_refused, 1},
                                                      {Status::faulted, 2},
                                                      {Status::timed_out, 1}}));
  std::map<Configuration, Verdict> stored;
  for (const auto& trial : store_.trials(tuned.record)) stored[trial.configuration] = trial.verdict;
  for (const auto& [flaw, status, reason] : broken_kernels) {
    const auto& verdict = stored[FlawedProblem::candidate(flaw)];
    EXPECT_EQ(to_string(verdict.status), to_string(status)) << flaw;
    EXPECT_THAT(verdict.reason, HasSubstr(reason)) << flaw;
  }

  const auto resumed = tune(session, store_, problem, job, everything);
  EXPECT_EQ(resumed.evaluated, 0);
  EXPECT_EQ(resumed.best.value().configuration, FlawedProblem::candidate("none", 2));
}

TEST_F(GpuBrokenKernels, AreWrongJustAfterARightOneHasBeenTimed) {
  const FlawedProblem problem({}, 1);
  Session session(options());
  for (const Job& job : {Job{{301}}, Job{{301, 301}}}) {
    const Session::Slot slot(session, problem.workload(job));
    const auto right =
        executable_of(session, problem.program(FlawedProblem::candidate("none"), job));
    for (const auto& [flaw, status, reason] : broken_kernels) {
      if (status != Status::wrong) continue;
      // Timing leaves a higher tally behind, and right values in `dst`.
      EXPECT_TRUE(slot.time({right}, {.samples = 1}, 0, 10).verdict.is_correct());
      EXPECT_EQ(slot.validate(right, 10).reason, "");
      const auto broken =
          executable_of(session, problem.program(FlawedProblem::candidate(flaw), job));
      EXPECT_EQ(slot.validate(broken, 10).status, Status::wrong) << flaw;
      EXPECT_EQ(slot.validate(right, 10).reason, "") << "after " << flaw;
    }
  }
}

TEST_F(GpuBrokenKernels, CannotHideBehindValuesThatDecay) {
  const DecayingProblem problem;
  Session session(options());
  const auto tuned =
      tune(session, store_, problem, problem.job({1024, 1024}), {.budget = {.candidates = 6}});
  EXPECT_FALSE(tuned.best);
  EXPECT_EQ(tuned.failures, (decltype(tuned.failures){{Status::wrong, 6}}));
}

/// Of the children that this thread started, which the GPU's worker is one of.
std::int64_t resident_bytes_of_children() {
  const auto children = read_file("/proc/thread-self/children", 1 << 20);
  std::int64_t pages = 0;
  for (const auto& child : split(trim(children), ' '))
    pages += std::stoll(split(read_file("/proc/" + child + "/statm", 1 << 20), ' ').at(1));
  return pages * getpagesize();
}

std::int64_t free_gpu_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(driver().cuMemGetInfo(&free, &total), "asking for the free memory");
  return static_cast<std::int64_t>(free);
}

TEST_F(GpuBrokenKernels, FiveThousandCandidatesLeaveMemoryFlat) {
  const FlawedProblem problem({}, 1);
  const Job job{{301}};
  use_gpu(0);
  Session session(options());
  const Session::Slot slot(session, problem.workload(job));
  const auto right = executable_of(session, problem.program(FlawedProblem::candidate("none"), job));
  const auto wrong =
      executable_of(session, problem.program(FlawedProblem::candidate("writes_part"), job));
  const auto try_pairs = [&](int count) {
    for (int i = 0; i < count; ++i) {
      ASSERT_FALSE(slot.validate(wrong, 10).is_correct());
      ASSERT_TRUE(slot.validate(right, 10).is_correct());
      ASSERT_EQ(slot.time({right}, {Cache::warm, 1, 0.01}, 0, 10).timings.size(), 1);
    }
  };
  try_pairs(100);
  const auto resident = resident_bytes_of_children();
  const auto free = free_gpu_bytes();
  try_pairs(2400);
  EXPECT_LT(resident_bytes_of_children() - resident, 16 << 20);
  EXPECT_LT(free - free_gpu_bytes(), 16 << 20);
}

}  // namespace
}  // namespace stenciltune::core
