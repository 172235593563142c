#pragma once

#include "explain/bottlenecks.hpp"

namespace stenciltune::core {

/// As JSON has it, such as "partial-stores".
std::string to_string(Limit limit);

struct Diagnosis {
  Limit limit = Limit::unknown;
  /// Settings that can run, and that would lift the limit. Empty if there are none.
  Configuration remedy = {};
  std::vector<std::string> sentences = {};
};

Diagnosis diagnose(const Subject& subject, const Evidence& evidence);

}  // namespace stenciltune::core
