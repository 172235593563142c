#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"
#include "store/records.hpp"

namespace stenciltune::core {

/// By name, GPU and size.
void sort_winners(std::vector<Winner>& winners);

/// Winners as sorted JSON with one on each line, so that a change reviews well.
std::string format_winners(std::vector<Winner> winners);
std::vector<Winner> parse_winners(std::string_view text, const std::string& origin);
std::vector<Winner> read_winners(const Path& path);

/// The results in db/results, which are compiled in.
const std::vector<Winner>& shipped_winners();
/// Those of one problem, without the time that reading all of them takes.
std::vector<Winner> shipped_winners(const std::string& problem_content);

}  // namespace stenciltune::core
