#pragma once

#include <vector>

#include "tuning/tune.hpp"

namespace stenciltune::cli {

/// One line on where a job stands.
std::string progress_text(const core::Tuned& tuned);

void print_summary(const std::vector<core::Tuned>& results, bool as_json);

}  // namespace stenciltune::cli
