#pragma once

#include <string_view>

#include "expr/environment.hpp"
#include "expr/parser.hpp"

namespace stenciltune::core {

/// Errors start with the column at which they arose.
Value evaluate(const Expression& expression, Environment& environment);

inline Value evaluate(std::string_view text, Environment& environment) {
  return evaluate(parse_expression(text), environment);
}

}  // namespace stenciltune::core
