#pragma once

#include "expr/parser.hpp"
#include "space/space.hpp"

namespace stenciltune::core {

/// A condition on numbers, bound to a space's parameters so that it runs with no names to look up
/// and nothing to allocate. It answers only where the interpreter would answer the same.
class NumericCondition {
 public:
  NumericCondition(const Expression& expression, const std::vector<Parameter>& parameters);

  /// Empty for strings, lists and bit operators, for integers past 2^53, and for any error.
  std::optional<bool> truth(const Point& point) const;

 private:
  struct Node {
    Expression::Kind kind;
    std::vector<Operator> operators = {};
    std::vector<Node> children = {};
    std::size_t parameter = 0;
    std::vector<double> values = {};  ///< A literal's one, or the parameter's.
  };

  static Node bind(const Expression& expression, const std::vector<Parameter>& parameters);
  /// NaN stands for no answer.
  static double value_of(const Node& node, const Point& point);
  static double compound_value(const Node& node, const Point& point);

  Node root_;
};

}  // namespace stenciltune::core
