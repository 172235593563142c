#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "config/config.hpp"

namespace stenciltune::core {

inline constexpr double default_budget_seconds = 15;

/// A search ends at the first limit that it reaches.
struct Budget {
  std::optional<double> seconds = {};
  std::optional<std::uint64_t> candidates = {};
  std::optional<double> fraction = {};  ///< Of the valid configurations.
};

/// "30s", "2m", "1h" or "500ms"; a bare number counts candidates.
Budget parse_budget(std::string_view text);

/// A config's `Budget`, or else the default.
Budget read_budget(const Config& config);
/// A config's `Search.Name`, or else empty.
std::string read_strategy_name(const Config& config);

}  // namespace stenciltune::core
