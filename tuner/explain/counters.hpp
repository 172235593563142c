#pragma once

#include <map>
#include <optional>

#include "base/files.hpp"
#include "explain/traffic.hpp"
#include "trial/messages.hpp"

namespace stenciltune::core {

/// What Nsight Compute counted for one executable. A GPU may lack the optional ones.
struct Counters {
  Traffic traffic;
  std::optional<double> dram_bytes;
  std::optional<double> occupancy;
  // How busy each unit was, as a share of its peak.
  std::optional<double> dram_busy;
  std::optional<double> l2_busy;
  std::optional<double> l1_busy;
  std::optional<double> issue_busy;
};

/// `ncu`, on the PATH or in the CUDA toolkit. Throws `unavailable` if it is in neither.
Path find_ncu();

/// Runs each executable once under `ncu`, which leaves the GPU's clocks alone. `program` is the
/// `stenciltune` command. Throws `unavailable`, with the cause, if there are no counters to be had.
std::vector<Counters> read_counters(const Path& ncu, const Path& program, int device,
                                    const Workload& workload,
                                    const std::vector<Executable>& executables,
                                    const StopFlag* stop);

/// Reads `ncu --csv`'s output for executables that made these numbers of launches.
std::vector<Counters> parse_counters(std::string_view output,
                                     const std::vector<std::size_t>& launch_counts);

/// The process that `ncu` watches: it does the requests that `read_counters` left in `folder`.
void run_profiled(const Path& folder);

}  // namespace stenciltune::core
