#pragma once

#include "cli/options.hpp"
#include "search/strategy.hpp"
#include "tuning/tune.hpp"

namespace stenciltune::cli {

/// What both commands' `tune` take.
struct SearchFlags {
  std::optional<std::string> budget;
  std::optional<std::string> strategy;
  std::optional<std::int64_t> seed;

  /// `job` says what each budget is for.
  void declare(const Command& command, const std::string& job) {
    command.option("--budget", "30s|200", budget,
                   "Time or candidates, for each " + job + " (default: 15s)");
    command.option("--strategy", "NAME", strategy,
                   "model (default), exhaustive, random, genetic, annealing or local");
    command.option("--seed", "N", seed, "The search's random seed (default: 0)");
  }

  TuneOptions options(const Config& config, const CommonOptions& common) const {
    TuneOptions own{budget ? parse_budget(*budget) : read_budget(config),
                    strategy ? *strategy : read_strategy_name(config),
                    static_cast<std::uint64_t>(seed.value_or(0)), common.cache()};
    make_strategy(own.strategy, {Space{}});  // Refuses an unknown one now.
    return own;
  }
};

}  // namespace stenciltune::cli
