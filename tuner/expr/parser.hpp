#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "expr/operators.hpp"
#include "expr/value.hpp"

namespace stenciltune::core {

/// What a loop binds: a name, or else one of these for each item of a list.
struct LoopTarget {
  std::string name = {};
  std::vector<LoopTarget> parts = {};
};

/// A parsed expression. Runs of operators are flat, so that only brackets make it deep.
struct Expression {
  enum class Kind {
    literal,        ///< `value`
    name,           ///< `name`
    list,           ///< [children...]
    unary,          ///< operators[0] children[0]
    arithmetic,     ///< children[0] operators[0] children[1] ..., from left to right
    comparison,     ///< Likewise, as a chain
    membership,     ///< children[0] in children[1]
    conjunction,    ///< children[0] and children[1] ...
    disjunction,    ///< children[0] or children[1] ...
    conditional,    ///< children[1] if children[0] else children[2]
    index,          ///< children[0][children[1]]...
    call,           ///< name(children...)
    value_call,     ///< children[0](children[1]...)
    comprehension,  ///< children[0], then its loops and filters
    loop,           ///< for target in children[0]
    filter,         ///< if children[0]
  };

  Kind kind = Kind::literal;
  int column = 1;
  Value value = {};
  std::string name = {};
  std::vector<Operator> operators = {};
  std::vector<Expression> children = {};
  LoopTarget target = {};
};

Expression parse_expression(std::string_view text);

/// The names that `expression` takes from outside, functions aside.
std::set<std::string> free_names(const Expression& expression);
/// The functions and images that it calls.
std::set<std::string> called_names(const Expression& expression);

}  // namespace stenciltune::core
