#include "base/parallel.hpp"
#include "emulator/emulator.hpp"
#include "stencil/images.hpp"
#include "support/random_case.hpp"
#include "support/support.hpp"
#include "trial/session.hpp"

namespace stenciltune::core {
namespace {

Workload workload_of(const RandomCase& tested, const Job& job) {
  return workload_from_reference(tested.problem->stencil(), job, cell_count(job.size));
}

TEST(Property, RandomKernelsGiveTheReferencesBitsOnTheEmulator) {
  const auto seeds = case_seeds(48);
  parallel_for(seeds.size(), [&](std::size_t i) {
    const auto tested = random_case(seeds[i]);
    Emulator emulator({});
    for (const auto& job : tested.jobs) {
      const auto verdict = emulator.validate(tested.problem->program(tested.configuration, job),
                                             workload_of(tested, job));
      ASSERT_TRUE(verdict.is_correct()) << verdict.reason << "\n" << tested.description;
    }
  });
}

TEST(Property, RandomKernelsCompileForEveryArchitecture) {
  constexpr std::array architectures{75, 80, 86, 89, 90, 100, 120};
  CompilePool pool(worker_command(built_program("stenciltune")));
  std::vector<std::pair<RandomCase, CompilePool::Result>> compiling;
  for (const auto seed : case_seeds(28)) {
    const auto tested = random_case(seed);
    const auto source = tested.problem->program(tested.configuration, tested.jobs[0]).source;
    compiling.emplace_back(tested,
                           pool.compile(source, architectures[seed % architectures.size()]));
  }
  for (const auto& [tested, binary] : compiling) {
    EXPECT_GT(binary.get().resources.registers, 0) << binary.get().log << tested.description;
  }
}

using GpuProperty = GpuTest;

TEST_F(GpuProperty, RandomKernelsGiveTheReferencesBits) {
  Session session({worker_command(built_program("stenciltune"))});
  std::vector<std::pair<RandomCase, CompilePool::Result>> compiling;
  for (const auto seed : case_seeds(2000)) {
    const auto tested = random_case(seed);
    compiling.emplace_back(
        tested,
        session.compile(tested.problem->program(tested.configuration, tested.jobs[0]).source));
  }
  for (const auto& [tested, binary] : compiling) {
    auto verdict = binary.get().cubin.empty() ? compile_failure(binary.get().log) : Verdict{};
    for (const auto& job : tested.jobs) {
      if (!verdict.is_correct()) break;
      const Session::Slot slot(session, workload_of(tested, job));
      verdict = slot.validate(
          {binary.get(), tested.problem->program(tested.configuration, job).launches}, 60);
    }
    EXPECT_TRUE(verdict.is_correct()) << verdict.reason << "\n" << tested.description;
  }
}

}  // namespace
}  // namespace stenciltune::core
