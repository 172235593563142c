#include "trial/awkward_checks.hpp"

namespace stenciltune::core {

AwkwardChecks::AwkwardChecks(Session& session, const Problem& problem)
    : session_(session), problem_(problem), jobs_(problem.awkward_jobs()) {
  for (const auto& job : jobs_) slots_.emplace_back(session, problem.workload(job));
}

Verdict AwkwardChecks::check_kernel(const Configuration& configuration, const Binary& binary,
                                    double timeout_seconds) {
  Verdict verdict;
  for (std::size_t i = 0; i < jobs_.size() && verdict.is_correct(); ++i) {
    if (problem_.fitted(configuration, session_.gpu(), jobs_[i]) != configuration) continue;
    verdict = slots_[i].validate({binary, problem_.program(configuration, jobs_[i]).launches},
                                 timeout_seconds);
  }
  return verdict;
}

Program AwkwardChecks::program_for(const Configuration& configuration, const Job& job) const {
  return problem_.program(problem_.fitted(configuration, session_.gpu(), job), job);
}

void AwkwardChecks::prepare_all(const Configuration& configuration) {
  for (const auto& job : jobs_) session_.compile(program_for(configuration, job).source);
}

Verdict AwkwardChecks::check_all(const Configuration& configuration, double timeout_seconds) {
  std::vector<Program> programs;
  std::vector<CompilePool::Result> binaries;
  for (const auto& job : jobs_) {
    programs.push_back(program_for(configuration, job));
    binaries.push_back(session_.compile(programs.back().source));
  }
  Verdict verdict;
  for (std::size_t i = 0; i < jobs_.size() && verdict.is_correct(); ++i) {
    const auto& binary = wait_for(binaries[i], session_.stop());
    verdict = binary.cubin.empty()
                  ? compile_failure(binary.log)
                  : slots_[i].validate({binary, programs[i].launches}, timeout_seconds);
  }
  return verdict;
}

EmulatedChecks::EmulatedChecks(const Problem& problem, Gpu gpu)
    : problem_(problem), gpu_(std::move(gpu)), jobs_(problem.awkward_jobs()) {
  for (const auto& job : jobs_) workloads_.push_back(problem.workload(job));
}

Verdict EmulatedChecks::check(const Configuration& configuration, Emulator& emulator,
                              bool all_jobs) const {
  Verdict verdict{Status::wrong, "there is no job small enough to emulate it on"};
  for (std::size_t i = 0; i < jobs_.size(); ++i) {
    const auto fitted = problem_.fitted(configuration, gpu_, jobs_[i]);
    if (!all_jobs && fitted != configuration) continue;
    verdict = emulator.validate(problem_.program(fitted, jobs_[i]), workloads_[i]);
    if (!verdict.is_correct()) break;
  }
  return verdict;
}

}  // namespace stenciltune::core
