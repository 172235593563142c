// A grid's steps between exchanges are stored as a job of their own, named after the stencil.
#pragma once

#include <optional>
#include <string>

namespace stenciltune::core {

/// `ranks` is such as "1x2x4".
inline std::string exchange_suffix(const std::string& ranks) { return " on " + ranks + " ranks"; }

/// The stencil's name, if that is the name of such a job.
inline std::optional<std::string> stencil_of_exchanges(const std::string& name) {
  const auto start = name.rfind(" on ");
  if (start == std::string::npos) return std::nullopt;
  const auto first = start + 4;
  const auto ranks = name.substr(first, name.find_first_not_of("0123456789x", first) - first);
  if (name.substr(start) != exchange_suffix(ranks)) return std::nullopt;
  return name.substr(0, start);
}

}  // namespace stenciltune::core
