#pragma once

#include <string>
#include <vector>

#include "config/config.hpp"
#include "store/records.hpp"

namespace stenciltune::core {

/// What Kernel Tuner compares with a run's own settings before it accepts a cache.
struct KernelLabels {
  std::string name;
  std::vector<std::int64_t> problem_size;
  std::vector<std::string> parameter_names;  ///< In order.
};

/// As far as the store knows them: it keeps parameters in alphabetical order.
KernelLabels stored_labels(const JobRecord& record, const std::vector<Trial>& trials);
/// Takes the kernel's name, the number of dimensions and the parameters' order from a T1 file.
void relabel(KernelLabels& labels, const Config& config);

/// Each writes one job, with one trial on each line.
std::string format_t4(const JobRecord& record, const std::vector<Trial>& trials,
                      const KernelLabels& labels);
std::string format_kernel_tuner_cache(const JobRecord& record, const std::vector<Trial>& trials,
                                      const KernelLabels& labels);

}  // namespace stenciltune::core
