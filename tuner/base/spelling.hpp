#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stenciltune::core {

/// The one of `known` that `given` is likeliest a slip for, if any is near enough.
std::optional<std::string> closest_spelling(std::string_view given,
                                            const std::vector<std::string>& known);

inline bool is_misspelling(std::string_view given, const std::string& right) {
  return given != right && closest_spelling(given, {right}).has_value();
}

}  // namespace stenciltune::core
