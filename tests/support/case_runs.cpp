#include "support/case_runs.hpp"

#include "cuda/device.hpp"
#include "emulator/emulator.hpp"
#include "runtime/test_run.hpp"
#include "stencil/images.hpp"
#include "stencil/schedule/wide_layout.hpp"
#include "support/support.hpp"
#include "trial/session.hpp"

namespace stenciltune::core {
namespace {

Workload workload_of(const RandomCase& tested, const Job& job) {
  return workload_from_reference(tested.problem->pipeline(), tested.problem->stencil(), job,
                                 cell_count(job.size));
}

Verdict run_on_gpu(const RandomCase& tested, const Executable& executable) {
  if (!executable.verdict().is_correct()) return executable.verdict();
  std::vector<Kernel> kernels;
  std::vector<CUfunction> functions;
  for (const auto& [group, policy] : tested.schedule) {
    const auto& kernel = kernels.emplace_back(executable.binaries[kernels.size()]);
    kernel.allow_shared_bytes(shared_bytes_of(*group, policy));
    functions.push_back(kernel.function());
  }
  std::vector<KernelTest> tests;
  tests.reserve(tested.jobs.size());
  for (const auto& job : tested.jobs)
    tests.push_back(
        {workload_of(tested, job), tested.problem->program(tested.configuration, job).launches});
  return run_tests(functions, tests);
}

}  // namespace

bool is_quick_to_emulate(const RandomCase& tested) {
  double terms_a_cell = 0;
  for (const auto& [group, policy] : tested.schedule) {
    if (group->wide() == nullptr) continue;
    const auto& window = *group->wide()->window;
    const int bits_at_once = policy.use_registers == 0 ? 1 : kernel::digit_bits;
    const int passes = window.fold == Fold::rank ? divide_up(key_bits_of(*group), bits_at_once) : 1;
    terms_a_cell += 1.0 * passes * window.cell_count() * group->stencil.channels;
  }
  double threads = 0;
  double terms = 0;
  for (const auto& job : tested.jobs) {
    terms += terms_a_cell * static_cast<double>(cell_count(job.size)) * job.steps;
    for (const auto& launch : tested.problem->program(tested.configuration, job).launches) {
      double count = 1;
      for (std::size_t axis = 0; axis < 3; ++axis) count *= launch.grid[axis] * launch.block[axis];
      threads += count;
    }
  }
  return threads < (terms > 0 ? 40'000 : 20'000) && terms < 5e6;
}

void expect_right_on_emulator(const RandomCase& tested) {
  Emulator emulator({});
  for (const auto& job : tested.jobs) {
    const auto verdict = emulator.validate(tested.problem->program(tested.configuration, job),
                                           workload_of(tested, job));
    ASSERT_TRUE(verdict.is_correct()) << verdict.reason << "\n" << tested.description;
  }
}

void expect_right_on_gpu(const std::vector<std::uint64_t>& seeds) {
  CompilePool pool(worker_command(built_program("stenciltune")));
  const int architecture = describe_gpu(0).architecture;
  std::vector<std::pair<RandomCase, Compilation>> compiling;
  for (const auto seed : seeds) {
    const auto tested = random_case(seed);
    compiling.emplace_back(
        tested,
        pool.compile(tested.problem->program(tested.configuration, tested.jobs[0]), architecture));
  }
  use_gpu(0);
  for (const auto& [tested, compilation] : compiling) {
    const auto verdict = run_on_gpu(tested, compilation.executable(nullptr));
    EXPECT_TRUE(verdict.is_correct()) << verdict.reason << "\n" << tested.description;
    ASSERT_NE(verdict.status, Status::faulted) << "the context is lost";
  }
}

}  // namespace stenciltune::core
