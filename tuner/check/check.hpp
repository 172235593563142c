#pragma once

#include "check/subject.hpp"
#include "trial/session.hpp"

namespace stenciltune::core {

inline constexpr double default_threshold = 0.05;

/// Hears what the check is doing, from one thread at a time.
using CheckProgress = std::function<void(const std::string&)>;

/// Validates each subject's winner at its own size and at the awkward ones, and times it beside the
/// calibration kernels. A time that is in doubt is measured again, later and in new memory.
std::vector<Finding> check_on_gpu(Session& session, const std::vector<CheckSubject>& subjects,
                                  double threshold, const CheckProgress& progress);

/// Compiles each winner for its row's architecture, validates it on the emulator, and compares its
/// code with the row's.
std::vector<Finding> check_on_cpu(const SessionOptions& options,
                                  const std::vector<CheckSubject>& subjects,
                                  const CheckProgress& progress);

}  // namespace stenciltune::core
