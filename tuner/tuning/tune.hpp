#pragma once

#include <functional>
#include <map>

#include "search/budget.hpp"
#include "store/store.hpp"
#include "trial/session.hpp"

namespace stenciltune::core {

inline constexpr double save_interval_seconds = 0.25;

/// Where tuning one job stands. It is both the progress and, at the end, the result.
struct Tuned {
  JobRecord record;
  std::optional<Trial> best = {};
  std::uint64_t evaluated = 0;  ///< Candidates run now.
  std::uint64_t reused = 0;     ///< Candidates that the store already had.
  std::map<Status, std::uint64_t> failures = {};
  double seconds = 0;
  bool was_interrupted = false;
  std::vector<std::string> warnings = {};
};

struct TuneOptions {
  Budget budget = {.seconds = default_budget_seconds};
  std::string strategy = {};
  std::uint64_t seed = 0;
  Cache cache = Cache::cold;
  std::function<void(const Tuned&)> on_progress = {};
  bool borrows_starts = true;  ///< From the winners at other sizes, on other GPUs and as shipped.
  /// The bytes of each input, to time on. Stored trials were timed on others, and so are run again.
  std::shared_ptr<const std::vector<std::string>> samples = {};
  /// Results from elsewhere. The search hears them in place of a trial, but none is stored or wins.
  std::vector<Trial> hearsay = {};
  /// Hears of each candidate, and again when a run-off has changed its trial.
  std::function<void(const Trial&)> on_trial = {};
};

/// Searches, holds a run-off among the leaders, and confirms the winner. Trials are stored as they
/// come, so a stop or a kill loses a moment's work at most, and a later call goes on from there.
Tuned tune(Session& session, Store& store, const Problem& problem, const Job& job,
           const TuneOptions& options);

}  // namespace stenciltune::core
