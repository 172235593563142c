#include "trial/gpu_runner.hpp"

#include <algorithm>

#include <thread>
#include "base/text.hpp"
#include "problem/agreed_nans.hpp"

namespace stenciltune::core {
namespace {

constexpr double first_timeout_seconds = 120;
/// For a user's own kernel, until one candidate has shown how long it takes.
constexpr double unproven_timeout_seconds = 10;
/// What the runs of a run-off should take together. Slow kernels get fewer, as their times vary
/// less.
constexpr double run_off_ms = 600;
constexpr int fewest_samples = 2;

/// A candidate this much slower than the plain kernel is taken for hung.
double timeout_for(double plain_ms) { return 2 + 200 * plain_ms / 1e3; }

Workload with_samples(Workload workload, std::span<const std::string> samples) {
  for (std::size_t i = 0; i < samples.size(); ++i) workload.buffers.at(i).sample = samples[i];
  return workload;
}

}  // namespace

bool is_timed_in_full(const Job& job, double time_ms) {
  constexpr double max_full_run_ms = 2000;
  return job.steps <= max_timed_steps && time_ms <= max_full_run_ms;
}

std::size_t run_off_size(double time_ms) {
  // An entrant also runs once to be validated, and once to warm up.
  return static_cast<std::size_t>(
      std::clamp(run_off_ms / ((fewest_samples + 2) * time_ms), 2.0, 6.0));
}

GpuRunner::GpuRunner(Session& session, const Problem& problem, const Job& job, Cache cache,
                     std::span<const std::string> samples)
    : session_(session),
      problem_(problem),
      job_(job),
      short_job_(problem.shortened(job)),
      cache_(cache),
      slot_(session, with_samples(problem.workload(short_job_), samples)),
      checks_(session, problem),
      timeout_seconds_(first_timeout_seconds) {
  // Only jobs that the CPU has worked out can show that a plain kernel is right.
  problem.awkward_jobs().empty() ? try_default_configuration() : try_plain_kernel();
}

void GpuRunner::try_default_configuration() {
  const auto validation = problem_.identity().validation;
  const bool is_reference = validation == Validation::default_configuration;
  if (!is_reference) timeout_seconds_ = unproven_timeout_seconds;
  const auto candidate = prepare(problem_.first_pick(session_.gpu(), job_), job_);
  const auto trial = try_out(candidate);
  if (!trial.verdict.is_correct()) {
    const auto failure = fmt::format("the default configuration ({}) fails: {}",
                                     to_string(trial.configuration), trial.verdict.reason);
    if (is_reference) {
      fail(ErrorKind::failed,
           "{}; so nothing can be validated against it. Mend it, or tune with --no-validate",
           failure);
    }
    warnings_.push_back(failure);
    return;
  }
  baseline_.plain_ms = trial.timing.time_ms;
  timeout_seconds_ = timeout_for(trial.timing.time_ms);
  const Executable idle{executable_of(candidate).binaries, {}};
  if (validation != Validation::none && slot_.validate(idle, timeout_seconds_).is_correct()) {
    warnings_.emplace_back(
        "a kernel that does nothing would pass too: the right outputs are within the tolerance of "
        "their starting values");
  }
}

void GpuRunner::try_plain_kernel() {
  const auto plain = prepare(problem_.plain_configuration(), short_job_);
  auto verdict = checks_.check_all(plain.configuration, timeout_seconds_);
  if (!verdict.is_correct())
    fail(ErrorKind::failed, "the plain kernel is not right, so nothing can be validated: {}",
         verdict.reason);
  const auto reply = time({executable_of(plain)}, {.samples = 5}, true);
  if (!reply.verdict.is_correct())
    fail(ErrorKind::failed, "the plain kernel cannot be timed: {}", reply.verdict.reason);
  baseline_.plain_ms = reply.timings[0].time_ms;
  timeout_seconds_ = timeout_for(*baseline_.plain_ms * short_job_.steps / job_.steps);
}

GpuRunner::Candidate GpuRunner::prepare(const Configuration& configuration, const Job& job) {
  return {configuration, session_.compile(problem_.program(configuration, job))};
}

Executable GpuRunner::executable_of(const Candidate& candidate) const {
  return candidate.compilation.executable(session_.stop());
}

double GpuRunner::compile_seconds(const Configuration& configuration) const {
  return problem_.compile_seconds(configuration, job_) * compiled_seconds_ / guessed_seconds_;
}

bool GpuRunner::has_time_for(const Configuration& configuration, double seconds) {
  // Should it win, its kernels for other alignments take as long again. A second of that is
  // left to the run-off.
  const double needed = compile_seconds(configuration);
  return needed + std::max(0.0, needed - 1) <= seconds ||
         session_.pool().knows(problem_.program(configuration, short_job_),
                               session_.gpu().architecture);
}

void GpuRunner::submit(const Configuration& configuration) {
  pending_.push_back(prepare(configuration, short_job_));
}

std::optional<Trial> GpuRunner::next(const Deadline& deadline) {
  while (!pending_.empty() && !deadline.passed()) {
    const auto ready =
        std::find_if(pending_.begin(), pending_.end(),
                     [](const Candidate& candidate) { return candidate.compilation.is_ready(); });
    if (ready == pending_.end()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      continue;
    }
    const auto candidate = std::move(*ready);
    pending_.erase(ready);
    guessed_seconds_ += problem_.compile_seconds(candidate.configuration, job_);
    compiled_seconds_ += executable_of(candidate).compile_seconds();
    return try_out(candidate);
  }
  return std::nullopt;
}

Reply GpuRunner::time(std::vector<Executable> executables, TimingPlan plan, bool with_copy) {
  const double scale = static_cast<double>(job_.steps) / short_job_.steps;
  const auto cost = with_copy ? problem_.cost(job_) : std::nullopt;
  const double timeout = timeout_seconds_ * static_cast<double>(1 + executables.size());
  plan.cache = cache_;
  plan.best_ms /= scale;
  plan.with_arithmetic = with_copy;
  auto reply = slot_.time(std::move(executables), plan, cost ? cost->bytes : 0, timeout);
  if (reply.arithmetic.time_ms > 0) baseline_.arithmetic_ms = reply.arithmetic.time_ms;
  if (cost && reply.verdict.is_correct()) {
    baseline_.copy_ms = reply.timings.back().time_ms;
    reply.timings.pop_back();
    baseline_.floor_ms = cost->floor_ms(session_.gpu(), *baseline_.copy_ms);
  }
  for (auto& timing : reply.timings) timing.time_ms *= scale;
  return reply;
}

double GpuRunner::unevenness(const Configuration& configuration, const Job& timed) const {
  if (timed.steps == job_.steps) return 1;
  const int at_once = problem_.steps_at_once(configuration, job_);
  const auto goes_a_step = [&](int steps) { return 1.0 * divide_up(steps, at_once) / steps; };
  return goes_a_step(job_.steps) / goes_a_step(timed.steps);
}

Trial GpuRunner::try_out(const Candidate& candidate) {
  const auto executable = executable_of(candidate);
  Trial trial{candidate.configuration};
  trial.verdict = note_code(trial, executable);
  trial.source_hash = problem_.source_hash(trial.configuration, job_);
  if (!trial.verdict.is_correct()) return trial;
  trial.verdict = slot_.validate(executable, timeout_seconds_);
  if (has_caveat(trial.verdict) &&
      std::count(warnings_.begin(), warnings_.end(), trial.verdict.reason) == 0)
    warnings_.push_back(trial.verdict.reason);
  if (trial.verdict.is_correct())
    trial.verdict =
        checks_.check_kernels(candidate.configuration, candidate.compilation, timeout_seconds_);
  if (!trial.verdict.is_correct()) return trial;

  const auto reply = time({executable}, {.best_ms = best_ms_}, false);
  trial.verdict = reply.verdict;
  if (!trial.verdict.is_correct()) return trial;
  trial.timing = reply.timings[0];
  trial.timing.time_ms *= unevenness(trial.configuration, short_job_);
  if (!baseline_.plain_ms && best_ms_ == 0) timeout_seconds_ = timeout_for(trial.timing.time_ms);
  if (best_ms_ == 0 || trial.timing.time_ms < best_ms_) best_ms_ = trial.timing.time_ms;
  // A slow program can still have the fastest kernel for some of its work.
  if (executable.binaries.size() > 1 && trial.timing.time_ms < 3 * best_ms_)
    trial.kernel_ms = time_kernels(executable);
  return trial;
}

std::vector<double> GpuRunner::time_kernels(const Executable& executable) {
  std::vector<Executable> parts;
  while (parts.size() < executable.binaries.size()) parts.push_back(executable.part(parts.size()));
  std::vector<double> times;
  for (const auto& timing : time(std::move(parts), {.samples = 3, .sample_ms = 0.2}, false).timings)
    times.push_back(timing.time_ms);
  return times;
}

std::vector<double> GpuRunner::time_kernels(const Configuration& configuration) {
  return time_kernels(executable_of(prepare(configuration, short_job_)));
}

void GpuRunner::drop_pending() {
  session_.pool().drop_queued();
  for (const auto& candidate : pending_) session_.pool().abandon(candidate.compilation);
  pending_.clear();
}

Trial GpuRunner::try_now(const Configuration& configuration) {
  return try_out(prepare(configuration, short_job_));
}

std::vector<Trial> GpuRunner::run_off(std::vector<Trial> leaders) {
  std::vector<Candidate> candidates(leaders.size());
  for (std::size_t i = 0; i < leaders.size(); ++i)
    candidates[i] = prepare(leaders[i].configuration, short_job_);
  std::vector<Executable> executables;
  std::vector<Trial*> entrants;
  for (std::size_t i = 0; i < leaders.size(); ++i) {
    // Again, since a race may have passed once, and a stored trial ran under another driver.
    auto executable = executable_of(candidates[i]);
    leaders[i].is_confirmed = false;
    leaders[i].source_hash = problem_.source_hash(leaders[i].configuration, job_);
    leaders[i].verdict = slot_.validate(executable, timeout_seconds_);
    if (!leaders[i].verdict.is_correct()) continue;
    executables.push_back(std::move(executable));
    entrants.push_back(&leaders[i]);
  }
  double round_ms = 1;
  for (const auto* entrant : entrants)
    round_ms += entrant->timing.time_ms * short_job_.steps / job_.steps;
  const TimingPlan careful_plan{
      .samples = std::clamp(static_cast<int>(run_off_ms / round_ms), fewest_samples, 15),
      .sample_ms = 2};
  const auto together = time(executables, careful_plan, true);
  for (std::size_t i = 0; i < entrants.size(); ++i) {
    // After a failure, each goes alone to show whose it was.
    const bool is_alone = !together.verdict.is_correct();
    const auto reply = is_alone ? time({executables[i]}, careful_plan, true) : together;
    entrants[i]->verdict = reply.verdict;
    if (!reply.verdict.is_correct()) continue;
    entrants[i]->timing = reply.timings[is_alone ? 0 : i];
    entrants[i]->timing.time_ms *= unevenness(entrants[i]->configuration, short_job_);
  }
  if (together.verdict.is_correct() && entrants.size() > 1) time_over_more_steps(entrants);
  return leaders;
}

void GpuRunner::time_over_more_steps(const std::vector<Trial*>& entrants) {
  constexpr double run_ms = 80;
  auto longer = job_;
  const double steps_in_a_run = run_ms / entrants.front()->timing.time_ms * job_.steps;
  longer.steps =
      static_cast<int>(std::min<double>({steps_in_a_run, 1.0 * job_.steps, max_timed_steps}));
  if (longer.steps <= short_job_.steps) return;
  std::vector<Executable> executables;
  executables.reserve(entrants.size());
  for (const auto* entrant : entrants)
    executables.push_back(executable_of(prepare(entrant->configuration, longer)));
  const auto reply =
      slot_.time(std::move(executables), {.cache = cache_, .samples = 3}, 0, first_timeout_seconds);
  for (std::size_t i = 0; reply.verdict.is_correct() && i < entrants.size(); ++i) {
    entrants[i]->timing = reply.timings[i];
    entrants[i]->timing.time_ms *=
        unevenness(entrants[i]->configuration, longer) * job_.steps / longer.steps;
  }
}

Trial GpuRunner::confirm(Trial trial) {
  trial.verdict = checks_.check_all(trial.configuration, timeout_seconds_);
  if (trial.verdict.is_correct() && job_.steps != short_job_.steps &&
      is_timed_in_full(job_, trial.timing.time_ms)) {
    const auto reply = slot_.time({executable_of(prepare(trial.configuration, job_))},
                                  {.cache = cache_, .samples = 3, .with_arithmetic = true}, 0,
                                  first_timeout_seconds);
    trial.verdict = reply.verdict;
    if (reply.verdict.is_correct()) trial.timing = reply.timings[0];
    // A long run lowers the clock, so the calibration must come from beside it.
    if (reply.arithmetic.time_ms > 0) baseline_.arithmetic_ms = reply.arithmetic.time_ms;
  }
  trial.is_confirmed = trial.verdict.is_correct();
  return trial;
}

}  // namespace stenciltune::core
