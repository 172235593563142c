#include "explain/evidence.hpp"

#include <algorithm>
#include <set>

#include "base/parallel.hpp"
#include "runtime/lookup.hpp"
#include "stencil/schedule/cost_model.hpp"
#include "stencil/schedule/policy.hpp"
#include "stencil/stencil_problem.hpp"
#include "trial/gpu_runner.hpp"

namespace stenciltune::core {
namespace {

Traffic repeated(const Traffic& traffic, int times) {
  Traffic total;
  total.add(traffic, times);
  return total;
}

}  // namespace

int Evidence::threads_a_block() const {
  const auto is_leads = [&](const Launch& launch) { return launch.kernel == lead; };
  const auto& block =
      std::find_if(one_pass.launches.begin(), one_pass.launches.end(), is_leads)->block;
  return static_cast<int>(block[0] * block[1] * block[2]);
}

double Evidence::blocks() const {
  double count = 0;
  for (const auto& launch : one_pass.launches)
    if (launch.kernel == lead)
      count += static_cast<double>(launch.grid[0]) * launch.grid[1] * launch.grid[2];
  return count;
}

Inquiry::Inquiry(const Subject& subject, const std::vector<Configuration>& configurations,
                 const StopFlag* stop)
    : subject_(subject), stop_(stop) {
  for (const auto& configuration : configurations) {
    auto pass = subject.job;
    Schedule schedule;
    if (const auto* stencil = subject.stencil()) {
      schedule = stencil->schedule(configuration, pass);
      pass.steps = std::min(pass.steps, schedule.front().policy.fused_steps);
    }
    auto& one =
        evidence_.emplace_back(Evidence{configuration, subject.problem.program(configuration, pass),
                                        divide_up(subject.job.steps, pass.steps)});
    const auto is_shorter = [&](const ScheduledGroup& a, const ScheduledGroup& b) {
      return estimated_time(a, subject.gpu, pass) < estimated_time(b, subject.gpu, pass);
    };
    one.lead = std::max_element(schedule.begin(), schedule.end(), is_shorter) - schedule.begin();
    one.schedule = std::move(schedule);
  }
}

void Inquiry::note(const std::string& text) {
  const std::lock_guard lock(notes_mutex_);
  if (std::count(notes_.begin(), notes_.end(), text) == 0) notes_.push_back(text);
}

void Inquiry::attempt(std::string_view figures, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unavailable) throw;
    note(fmt::format("No {}: {}.", figures, error.what()));
  }
}

void Inquiry::analyse(CompilePool& pool) {
  std::vector<Compilation> compilations(evidence_.size());
  for (std::size_t i = 0; i < evidence_.size(); ++i)
    compilations[i] = pool.compile(evidence_[i].one_pass, subject_.gpu.architecture);
  if (subject_.stencil() == nullptr) {
    note("Accesses are traced only in stencils; --counters measures them in any kernel.");
  } else {
    parallel_for(evidence_.size(), [&](std::size_t i) {
      auto& one = evidence_[i];
      attempt("computed access figures",
              [&] { one.traced = repeated(trace_traffic(one.one_pass, stop_), one.passes); });
    });
  }
  for (std::size_t i = 0; i < evidence_.size(); ++i) {
    auto& one = evidence_[i];
    attempt("registers or occupancy", [&] {
      one.executable = compilations[i].executable(stop_);
      one.verdict = one.executable.verdict();
      if (!one.verdict.is_correct()) return;
      one.resources = one.executable.part(one.lead).resources();
      one.occupancy = occupancy_of(subject_.gpu, one.threads_a_block(), *one.resources);
    });
  }
}

void Inquiry::measure(Session& session, Cache cache) {
  GpuRunner runner(session, subject_.problem, subject_.job, cache);
  std::set<Configuration> seen;
  std::vector<Trial> trials;
  for (const auto& one : evidence_) {
    if (seen.insert(one.configuration).second) trials.push_back({one.configuration});
  }
  for (const auto& trial : runner.run_off(std::move(trials))) {
    for (auto& one : evidence_) {
      if (one.configuration != trial.configuration) continue;
      one.verdict = trial.verdict;
      one.baseline = runner.baseline();
      if (!trial.verdict.is_correct()) continue;
      one.time_ms = trial.timing.time_ms;
      if (one.schedule.size() > 1) one.kernel_ms = runner.time_kernels(one.configuration);
    }
  }
}

void Inquiry::recall(const Store& store, Cache cache) {
  const auto& problem = subject_.problem;
  const auto match =
      look_up(known_winners(problem, store), problem, subject_.gpu, subject_.job, cache);
  if (match.kind != MatchKind::exact || !match.source || match.is_stale) {
    note("No times: there is no GPU to run on, and this job is not tuned for the current kernels.");
    return;
  }
  const auto& [record, winner] = match.source->winner;
  auto trials = store.trials(record);
  trials.push_back(winner);
  for (auto& one : evidence_) {
    one.baseline = record.baseline;
    if (one.configuration == problem.plain_configuration()) one.time_ms = record.baseline.plain_ms;
    for (const auto& trial : trials) {
      if (trial.configuration != one.configuration) continue;
      one.verdict = trial.verdict;
      if (trial.verdict.is_correct()) one.time_ms = trial.timing.time_ms;
    }
  }
  note(fmt::format("Nothing was run: any times are those recorded at {}.", record.tuned_at));
}

void Inquiry::count(const Path& program, std::optional<int> device) {
  attempt("counters", [&] {
    const auto ncu = find_ncu();
    if (!device) fail(ErrorKind::unavailable, "Nsight Compute (ncu) needs the GPU to be here");
    std::vector<Evidence*> counted;
    std::vector<Executable> executables;
    for (auto& one : evidence_) {
      if (!one.verdict.is_correct()) continue;
      counted.push_back(&one);
      executables.push_back(one.executable);
    }
    if (counted.empty()) return;
    const auto workload = subject_.problem.workload(subject_.problem.shortened(subject_.job));
    const auto all = read_counters(ncu, program, *device, workload, executables, stop_);
    for (std::size_t i = 0; i < all.size(); ++i) {
      auto& counters = counted[i]->counters.emplace(all[i]);
      counters.traffic = repeated(counters.traffic, counted[i]->passes);
      if (counters.dram_bytes) *counters.dram_bytes *= counted[i]->passes;
      const auto& traced = counted[i]->traced;
      if (traced && counters.traffic.l1_to_l2_bytes < 0.95 * traced->l1_to_l2_bytes) {
        note(
            "L1 merged some stores that followed each other closely. The computed L1-to-L2 writes "
            "are those with no merging.");
      }
    }
  });
}

}  // namespace stenciltune::core
