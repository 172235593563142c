#include "tuning/tune.hpp"

#include <algorithm>
#include <set>

#include "cuda/nvrtc.hpp"
#include "runtime/lookup.hpp"
#include "search/search.hpp"
#include "trial/gpu_runner.hpp"
#include "tuning/earlier_winner.hpp"
#include "tuning/imported_starts.hpp"

namespace stenciltune::core {
namespace {

bool is_faster(const Trial& a, const Trial& b) { return a.timing.time_ms < b.timing.time_ms; }

/// The valid point that has as many of a configuration's values as the space lists.
std::optional<Point> nearest_point(const Space& space, Configuration configuration) {
  if (auto point = space.locate(configuration)) return point;
  for (const auto& parameter : space.parameters) {
    auto& value = configuration[parameter.name];
    if (std::count(parameter.values.begin(), parameter.values.end(), value) == 0)
      value = parameter.values.front();
  }
  return space.locate(configuration);
}

struct Starts {
  std::vector<Point> points;
  std::vector<Configuration> extras;  ///< See `Search`.
};

class Tuning {
 public:
  Tuning(Session& session, Store& store, const Problem& problem, const Job& job,
         const TuneOptions& options)
      : session_(session),
        store_(store),
        problem_(problem),
        options_(options),
        space_(problem.space(session.gpu(), job)) {
    const auto& gpu = session.gpu();
    const auto cost = problem.cost(job);
    state_.record = {problem.identity(),
                     gpu.name,
                     job,
                     options.cache,
                     nvrtc_version(),
                     gpu.architecture,
                     gpu.driver_version,
                     cost ? std::optional<std::int64_t>(cost->bytes) : std::nullopt};
    for (auto& trial : store.trials(state_.record)) {
      if (!options.samples && space_.has(trial.configuration) &&
          trial.source_hash == problem.source_hash(trial.configuration, job))
        trials_.emplace(trial.configuration, std::move(trial));
    }
    if (const auto stored = leaders(); !stored.empty()) state_.best = stored.front();
    if (auto earlier = earlier_winner(store, problem, gpu, state_.record))
      (space_.has(earlier->trial.configuration) ? incumbent_ : outsider_) = std::move(earlier);
  }

  Tuned run() {
    const auto [points, extras] = starts();
    const auto strategy = make_strategy(options_.strategy, {space_, options_.seed, points});
    try {
      compile_ahead(points, extras);
      GpuRunner runner(
          session_, problem_, state_.record.job, options_.cache,
          options_.samples ? std::span(*options_.samples) : std::span<const std::string>());
      state_.record.baseline = runner.baseline();
      state_.warnings = runner.warnings();
      auto known = trials_;
      for (const auto& trial : options_.hearsay) known.emplace(trial.configuration, trial);
      run_search({space_, *strategy, runner, budget_left(), known,
                  [&](const Trial& trial, bool was_known) {
                    state_.warnings = runner.warnings();
                    hear(trial, was_known);
                    prepare_likely_winners(runner, trial);
                  },
                  session_.stop(), extras});
      runner.drop_pending();
      try_fastest_mix(runner);
      save();
      choose_winner(runner);
      warn_of_disagreement();
      warn_of_short_budget();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::interrupted) throw;
      state_.was_interrupted = true;
      const auto correct = leaders();
      state_.best = correct.empty() ? std::nullopt : std::optional(correct.front());
    }
    save();
    state_.seconds = seconds_since(start_);
    return state_;
  }

 private:
  /// The cores that the plain kernel leaves idle begin on the first candidates.
  void compile_ahead(const std::vector<Point>& points, std::vector<Configuration> firsts) {
    if (!options_.budget.seconds || problem_.awkward_jobs().empty()) return;
    for (const auto& point : points) firsts.push_back(space_.configuration(point));
    std::erase_if(firsts, [&](const Configuration& first) { return trials_.contains(first); });
    firsts.insert(firsts.begin(), problem_.plain_configuration());
    firsts.resize(std::min(firsts.size(), divide_up<std::size_t>(3 * session_.pool().size(), 4)));
    for (const auto& first : firsts)
      session_.compile(problem_.program(first, problem_.shortened(state_.record.job)));
  }

  /// Setting up and the run-off count against a time budget, but leave the search at least half.
  /// Kernels that are slow to compile make both long, so the first tells of the second.
  Budget budget_left() const {
    constexpr double usual_run_off_seconds = 0.5;
    const double setting_up = seconds_since(start_);
    auto budget = options_.budget;
    if (budget.seconds)
      *budget.seconds -=
          std::min(setting_up + std::max(usual_run_off_seconds, setting_up), *budget.seconds / 2);
    return budget;
  }

  /// Near the end of a time budget, so that confirming the winner need not wait for the compiler.
  void prepare_likely_winners(GpuRunner& runner, const Trial& latest) {
    constexpr double late_share = 0.7;
    constexpr double near_tie = 1.005;
    const auto& seconds = options_.budget.seconds;
    if (!seconds || !state_.best) return;
    const double last_chance = *seconds - 2 * runner.compile_seconds(state_.best->configuration);
    if (state_.seconds < std::min(late_share * *seconds, last_chance)) return;
    const auto could_win = [limit = near_tie * state_.best->timing.time_ms](const Trial& trial) {
      return trial.verdict.is_correct() && trial.timing.time_ms <= limit;
    };
    if (!prepared_.empty() && !could_win(latest)) return;
    for (const auto& leader : leaders()) {
      if (could_win(leader) && prepared_.insert(leader.configuration).second)
        runner.prepare_to_confirm(leader.configuration);
    }
  }

  /// This job's leaders, what won other sizes and GPUs, and then the problem's own suggestions.
  Starts starts() const {
    const std::size_t max_borrowed = options_.borrows_starts ? 8 : 0;
    const auto& gpu = session_.gpu();
    const auto& job = state_.record.job;
    std::vector<Point> points;
    std::vector<Configuration> extras;
    const auto add = [&](const Configuration& configuration) {
      if (!space_.locate(configuration) && space_.has(configuration)) {
        if (std::count(extras.begin(), extras.end(), configuration) == 0)
          extras.push_back(configuration);
      } else if (auto point = nearest_point(space_, configuration)) {
        points.push_back(std::move(*point));
      }
    };
    for (const auto& leader : leaders()) add(leader.configuration);
    if (incumbent_) add(incumbent_->trial.configuration);
    auto others = known_winners(problem_, store_);
    rank_winners(others, problem_, gpu, job, options_.cache);
    others.resize(std::min(others.size(), max_borrowed));
    for (const auto& other : others)
      add(problem_.fitted(other.winner.trial.configuration, gpu, job));
    for (auto& point : imported_starts(store_, space_)) points.push_back(std::move(point));
    for (const auto& configuration : problem_.starting_points(gpu, job)) add(configuration);
    return {points, extras};
  }

  /// Its kernels are all compiled already.
  void try_fastest_mix(GpuRunner& runner) {
    std::vector<KernelTimes> timed;
    for (const auto& [configuration, trial] : trials_) {
      if (!trial.kernel_ms.empty()) timed.push_back({configuration, trial.kernel_ms});
    }
    const auto mix = problem_.combined(timed, state_.record.job);
    if (mix && !trials_.contains(*mix)) hear(runner.try_now(*mix), false);
  }

  /// The fastest correct trials, and any earlier winner, which must defend its place.
  std::vector<Trial> leaders() const {
    std::vector<Trial> correct;
    for (const auto& [configuration, trial] : trials_) {
      if (trial.verdict.is_correct()) correct.push_back(trial);
    }
    std::stable_sort(correct.begin(), correct.end(), is_faster);
    if (correct.empty()) return correct;
    const auto& job = state_.record.job;
    const auto count =
        run_off_size(correct[0].timing.time_ms * problem_.shortened(job).steps / job.steps);
    const auto rest = correct.begin() + static_cast<int>(std::min(correct.size(), count));
    correct.erase(
        std::remove_if(rest, correct.end(), [](const Trial& trial) { return !trial.is_confirmed; }),
        correct.end());
    return correct;
  }

  void record(const Trial& trial) {
    trials_.insert_or_assign(trial.configuration, trial);
    unsaved_.push_back(trial);
    if (options_.on_trial) options_.on_trial(trial);
  }

  void hear(const Trial& trial, bool was_known) {
    if (state_.reused + state_.evaluated == 0) first_result_seconds_ = seconds_since(start_);
    ++(was_known ? state_.reused : state_.evaluated);
    const bool is_best =
        trial.verdict.is_correct() && (!state_.best || is_faster(trial, *state_.best));
    if (is_best) state_.best = trial;
    if (!trial.verdict.is_correct()) ++state_.failures[trial.verdict.status];
    if (!was_known) record(trial);
    if (was_known && options_.on_trial) options_.on_trial(trial);
    const bool cost_a_worker =
        trial.verdict.status == Status::faulted || trial.verdict.status == Status::timed_out;
    if (is_best || cost_a_worker || seconds_since(last_save_) > save_interval_seconds) save();
    state_.seconds = seconds_since(start_);
    if (options_.on_progress) options_.on_progress(state_);
  }

  /// Stores at once that a leader has failed, so that no interruption can leave it in the lead.
  void disqualify_if_failed(const Trial& trial) {
    if (trial.verdict.is_correct()) return;
    ++state_.failures[trial.verdict.status];
    record(trial);
    save();
  }

  /// Runs the outsider again, so that tuning a slow space for comparison cannot displace it.
  std::optional<Trial> defend_outsider(GpuRunner& runner) {
    if (!outsider_) return std::nullopt;
    auto trial = runner.run_off({outsider_->trial}).front();
    if (trial.verdict.is_correct()) trial = runner.confirm(trial);
    if (trial.is_confirmed) return trial;
    outsider_.reset();
    unsaved_.push_back(trial);
    save();
    return std::nullopt;
  }

  /// Of two trials that are confirmed in one save, the store takes the faster.
  void settle_with(const Trial& outsider, const Trial& winner) {
    unsaved_.push_back(outsider);
    if (!is_faster(outsider, winner)) return outsider_.reset();
    state_.warnings.push_back(
        fmt::format("an earlier winner outside this space takes {:.2f} times as long as this one, "
                    "and stays the answer to queries; use another --db to keep the two apart",
                    outsider.timing.time_ms / winner.timing.time_ms));
  }

  void choose_winner(GpuRunner& runner) {
    const auto outsider = defend_outsider(runner);
    std::optional<Trial> winner;
    for (auto finalists = leaders(); !winner && !finalists.empty(); finalists = leaders()) {
      // The compilers have nothing else to do during the run-off.
      for (std::size_t i = 0; i < std::min(finalists.size(), session_.pool().size() / 5); ++i)
        runner.prepare_to_confirm(finalists[i].configuration);
      finalists = runner.run_off(std::move(finalists));
      std::stable_sort(finalists.begin(), finalists.end(), is_faster);
      for (const auto& finalist : finalists) disqualify_if_failed(finalist);
      for (auto& finalist : finalists) {
        if (!finalist.verdict.is_correct() || winner) continue;
        finalist = runner.confirm(finalist);
        disqualify_if_failed(finalist);
        if (finalist.is_confirmed) winner = finalist;
      }
      for (const auto& finalist : finalists) record(finalist);
    }
    if (outsider && winner) settle_with(*outsider, *winner);
    state_.record.baseline = runner.baseline();
    state_.best = winner;
  }

  void warn_of_short_budget() {
    const auto& seconds = options_.budget.seconds;
    if (!seconds || first_result_seconds_ <= *seconds) return;
    state_.warnings.push_back(fmt::format(
        "the budget of {:g} s cannot hold even the first candidate, which took {:.1f} s with its "
        "compilation and checks; give a longer --budget",
        *seconds, first_result_seconds_));
  }

  /// The default configuration is only presumed to be right.
  void warn_of_disagreement() {
    if (state_.record.problem.validation != Validation::default_configuration) return;
    std::vector<std::string> reasons;
    std::size_t agreeing = 0;
    for (const auto& [configuration, trial] : trials_) {
      if (trial.verdict.is_correct()) ++agreeing;
      if (trial.verdict.status == Status::wrong) reasons.push_back(trial.verdict.reason);
    }
    // It agrees with itself, which does not count.
    const auto others = reasons.size() + std::max<std::size_t>(agreeing, 1) - 1;
    if (2 * reasons.size() <= others) return;
    state_.warnings.push_back(fmt::format(
        "most candidates ({} of {}) disagree with the default configuration (one {}). The default "
        "may be the wrong one, or a parameter may change the result: name a reference, widen "
        "--atol or --rtol, or tune with --no-validate",
        reasons.size(), others, reasons.front()));
  }

  void save() {
    if (unsaved_.empty()) return;
    state_.record.tuned_at = current_time();
    auto stored = state_.record;
    if (outsider_) stored.problem.name = outsider_->record.problem.name;
    store_.save(stored, unsaved_);
    unsaved_.clear();
    last_save_ = Clock::now();
  }

  Clock::time_point start_ = Clock::now();
  Session& session_;
  Store& store_;
  const Problem& problem_;
  const TuneOptions& options_;
  Space space_;
  Tuned state_;
  Trials trials_;                    ///< Those in the space, stored or new.
  std::optional<Winner> incumbent_;  ///< The earlier winner, if it is in the space.
  std::optional<Winner> outsider_;   ///< Until it is beaten, the job keeps its name too.
  std::set<Configuration> prepared_;
  std::vector<Trial> unsaved_;
  Clock::time_point last_save_;
  double first_result_seconds_ = 0;
};

}  // namespace

Tuned tune(Session& session, Store& store, const Problem& problem, const Job& job,
           const TuneOptions& options) {
  return Tuning(session, store, problem, job, options).run();
}

}  // namespace stenciltune::core
