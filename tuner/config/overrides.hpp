#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace stenciltune::core {

/// What a caller may set in place of the config's own values.
struct Overrides {
  std::optional<int> channels = {};
  std::optional<int> steps = {};
  /// An argument's name, and its value as JSON text.
  std::vector<std::pair<std::string, std::string>> arguments = {};
  int first_step = 0;
  std::map<std::string, std::int64_t> table_lengths = {};
  bool is_part = false;  ///< Its kernels are for a part of a grid.
};

}  // namespace stenciltune::core
