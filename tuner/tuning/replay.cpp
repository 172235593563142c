#include "tuning/replay.hpp"

#include <algorithm>
#include <set>

#include "recording/replay_runner.hpp"
#include "search/search.hpp"

namespace stenciltune::core {
namespace {

constexpr double save_interval_seconds = 0.25;

/// The fastest few of each other recording, taken in turn.
std::vector<Point> imported_starts(const Store& store, const JobRecord& job, const Space& space) {
  constexpr std::size_t max_starts = 12;
  std::multimap<std::size_t, Point> by_place;
  for (const auto& winner : store.winners(job.problem.content)) {
    const auto& other = winner.record;
    if (other.origin != Origin::imported || other.problem.code_version == job.problem.code_version)
      continue;
    std::multimap<double, Point> by_time;
    for (const auto& trial : store.trials(other)) {
      const auto point = space.locate(trial.configuration);
      if (point && trial.verdict.is_correct()) by_time.emplace(trial.timing.time_ms, *point);
    }
    std::size_t place = 0;
    for (auto next = by_time.begin(); next != by_time.end() && place < max_starts / 2; ++next)
      by_place.emplace(place++, next->second);
  }
  std::vector<Point> starts;
  for (const auto& [place, point] : by_place) {
    if (starts.size() < max_starts) starts.push_back(point);
  }
  return starts;
}

}  // namespace

Tuned replay(const Recording& recording, const TuneOptions& options, Store* store,
             const StopFlag* stop) {
  const auto start = Clock::now();
  const auto space = recorded_space(recording);
  Tuned state{recorded_job(recording, Origin::replayed)};
  StrategySetup setup{space, options.seed};
  std::set<Configuration> stored;
  if (store != nullptr) {
    setup.starts = imported_starts(*store, state.record, space);
    for (const auto& trial : store->trials(state.record)) stored.insert(trial.configuration);
  }

  std::vector<Trial> unsaved;
  Clock::time_point last_save;
  const auto save = [&] {
    if (store != nullptr && !unsaved.empty()) store->save(state.record, unsaved);
    unsaved.clear();
    last_save = Clock::now();
  };
  const auto hear = [&](const Trial& trial, bool /*was_known*/) {
    const bool is_stored = stored.contains(trial.configuration);
    ++(is_stored ? state.reused : state.evaluated);
    if (!is_stored) unsaved.push_back(trial);
    if (!trial.verdict.is_correct()) {
      ++state.failures[trial.verdict.status];
    } else if (!state.best || trial.timing.time_ms < state.best->timing.time_ms) {
      state.best = trial;
    }
    if (seconds_since(last_save) > save_interval_seconds) save();
    state.seconds = seconds_since(start);
    if (options.on_progress) options.on_progress(state);
  };

  ReplayRunner runner(recording);
  const auto strategy = make_strategy(options.strategy, setup);
  try {
    run_search({space, *strategy, runner, options.budget, {}, hear, stop});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::interrupted) throw;
    state.was_interrupted = true;
  }
  save();
  return state;
}

}  // namespace stenciltune::core
