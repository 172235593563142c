#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "expr/environment.hpp"

namespace stenciltune::core {

/// Calls one of the language's own functions. Empty if it has none of that name.
std::optional<Value> call_builtin(const std::string& name, std::span<const Value> arguments,
                                  Environment& environment);
std::vector<std::string> builtin_names();

void check_argument_count(const std::string& function, std::span<const Value> arguments,
                          std::size_t least, std::size_t most);

/// The items of a lone list, or else the arguments themselves. There is at least one.
std::span<const Value> list_or_arguments(const std::string& function,
                                         std::span<const Value> arguments);

}  // namespace stenciltune::core
