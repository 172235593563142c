#pragma once

#include "cli/options.hpp"
#include "tuning/tune.hpp"

namespace stenciltune::cli {

struct Task {
  std::shared_ptr<const Problem> problem;
  Job job;
  TuneOptions options;
};

/// Tunes on the GPUs that `--device` names: one, a list, or all. The results come by GPU model,
/// and then in the order of the tasks.
std::vector<Tuned> tune_on_gpus(const std::vector<Task>& tasks, const CommonOptions& common);

}  // namespace stenciltune::cli
