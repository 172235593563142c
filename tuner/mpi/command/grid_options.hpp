#pragma once

#include "cli/options.hpp"
#include "cuda/device.hpp"
#include "grid/grid_job.hpp"
#include "mpi/command/world.hpp"

namespace stenciltune::cli {

void declare_grid_run(const Command& program, World& network);
void declare_grid_tune(const Command& program, World& network);

/// The flags that both subcommands add.
struct GridFlags {
  std::optional<std::string> ranks;

  void declare(const Command& command) {
    command.option("--ranks", "XxY[xZ]", ranks,
                   "The ranks along each axis (default: so that the least is computed twice)");
  }

  GridSettings settings(const CommonOptions& common) const {
    GridSettings own{.database = common.database_path(), .cache = common.cache()};
    if (!ranks) return own;
    const auto counts = extent_of(parse_size(*ranks));
    std::ranges::copy(counts, own.ranks.begin());
    return own;
  }
};

/// The one that `--device` names, or else the machine's GPUs in turn.
inline int gpu_of_rank(const CommonOptions& common, int local_rank) {
  return common.device_name ? common.device().ordinal : local_rank % std::max(1, gpu_count());
}

}  // namespace stenciltune::cli
