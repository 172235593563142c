#pragma once

#include "explain/evidence.hpp"

namespace stenciltune::cli {

/// What `explain` found, for each of the configurations that it was asked about.
struct Explanation {
  const core::Subject& subject;
  /// The chosen configuration, and then the other one or those of the sweep.
  std::vector<core::Evidence> evidence;
  std::vector<std::string> titles;  ///< Of each.
  std::optional<std::string> swept_parameter;
  std::vector<std::string> notes;
};

void print_explanation(const Explanation& explanation, bool as_json);

}  // namespace stenciltune::cli
