#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "expr/value.hpp"

namespace stenciltune::core {

/// Bad input at a place in an expression.
class ExpressionError : public Error {
 public:
  ExpressionError(int column, const std::string& cause)
      : Error(ErrorKind::bad_input, fmt::format("column {}: {}", column, cause)) {}
};

struct Token {
  enum class Kind { literal, name, punctuation, end };

  Kind kind;
  std::string_view text;
  int column;
  Value value = {};  ///< Of a literal.
};

/// The tokens of `text`, which they point into. Keywords are punctuation. The last is an `end`.
std::vector<Token> tokenize(std::string_view text);

bool is_keyword(std::string_view word);

}  // namespace stenciltune::core
