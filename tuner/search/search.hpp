#pragma once

#include <functional>
#include <map>

#include "search/budget.hpp"
#include "search/strategy.hpp"
#include "trial/trial.hpp"

namespace stenciltune::core {

using Trials = std::map<Configuration, Trial>;

struct Search {
  const Space& space;
  Strategy& strategy;
  Runner& runner;
  Budget budget;
  /// These are not run again. Each counts against the budget when the strategy proposes it.
  const Trials& known;
  /// Hears each trial, and whether it was known.
  std::function<void(const Trial&, bool)> on_trial;
  const StopFlag* stop = nullptr;
  /// Tried first. The space admits them, but they are none of its points.
  std::vector<Configuration> extras = {};
};

/// Runs until the budget or the space is used up. A time budget is overrun while no candidate has
/// been correct, or while the first, which is the likeliest to win, is still under way. Others
/// are passed over if the runner has no time for them.
void run_search(const Search& search);

}  // namespace stenciltune::core
