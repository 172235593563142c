#include "space/numeric_condition.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace stenciltune::core {
namespace {

using Kind = Expression::Kind;
using enum Operator;

constexpr double no_answer = std::numeric_limits<double>::quiet_NaN();

/// Below 2^53, doubles do integer arithmetic exactly.
double if_exact(double value) { return std::fabs(value) < 0x1p53 ? value : no_answer; }

double number_in(const Value& value) {
  return value.is_number() ? if_exact(value.real()) : no_answer;
}

double apply_to_integers(Operator op, double a, double b) {
  const auto dividend = static_cast<std::int64_t>(a);
  const auto divisor = static_cast<std::int64_t>(b);
  if (divisor == 0 || static_cast<double>(dividend) != a || static_cast<double>(divisor) != b)
    return no_answer;
  return static_cast<double>(op == modulo ? floor_remainder(dividend, divisor)
                                          : floor_quotient(dividend, divisor));
}

double apply(Operator op, double a, double b) {
  if (std::isunordered(a, b)) return no_answer;
  switch (op) {
    case add: return if_exact(a + b);
    case subtract: return if_exact(a - b);
    case multiply: return if_exact(a * b);
    case divide: return if_exact(a / b);
    case power: return if_exact(std::pow(a, b));
    case floor_divide:
    case modulo: return apply_to_integers(op, a, b);
    case minimum: return std::min(a, b);
    case maximum: return std::max(a, b);
    case less: return a < b ? 1 : 0;
    case less_equal: return a <= b ? 1 : 0;
    case greater: return a > b ? 1 : 0;
    case greater_equal: return a >= b ? 1 : 0;
    case equal: return a == b ? 1 : 0;
    case not_equal: return a != b ? 1 : 0;
    default: return no_answer;
  }
}

double apply(Operator op, double a) {
  if (op == logical_not) return apply(equal, a, 0);
  return op == negate ? -a : no_answer;
}

}  // namespace

NumericCondition::NumericCondition(const Expression& expression,
                                   const std::vector<Parameter>& parameters)
    : root_(bind(expression, parameters)) {}

NumericCondition::Node NumericCondition::bind(const Expression& expression,
                                              const std::vector<Parameter>& parameters) {
  Node node{expression.kind, expression.operators};
  if (node.kind == Kind::literal) node.values = {number_in(expression.value)};
  if (node.kind == Kind::name) {
    while (parameters.at(node.parameter).name != expression.name) ++node.parameter;
    for (const auto& value : parameters[node.parameter].values)
      node.values.push_back(number_in(to_value(value)));
  }
  // Its own names are no parameters.
  if (node.kind == Kind::comprehension) return node;
  for (const auto& child : expression.children) node.children.push_back(bind(child, parameters));
  if (node.kind == Kind::call && node.children.size() > 1 &&
      (expression.name == "min" || expression.name == "max")) {
    node.kind = Kind::arithmetic;
    node.operators.assign(node.children.size() - 1, expression.name == "min" ? minimum : maximum);
  }
  return node;
}

std::optional<bool> NumericCondition::truth(const Point& point) const {
  const double value = value_of(root_, point);
  return std::isnan(value) ? std::nullopt : std::optional(value != 0);
}

inline double NumericCondition::value_of(const Node& node, const Point& point) {
  if (node.kind == Kind::name) return node.values[point[node.parameter]];
  return node.kind == Kind::literal ? node.values[0] : compound_value(node, point);
}

double NumericCondition::compound_value(const Node& node, const Point& point) {
  if (node.children.empty()) return no_answer;
  const auto child = [&](std::size_t i) { return value_of(node.children[i], point); };
  const auto count = node.children.size();
  double result = child(0);
  if (std::isnan(result)) return no_answer;
  switch (node.kind) {
    case Kind::unary: return apply(node.operators[0], result);
    case Kind::conditional: return child(result != 0 ? 1 : 2);
    case Kind::arithmetic:
      for (std::size_t i = 1; i < count; ++i)
        result = apply(node.operators[i - 1], result, child(i));
      return result;
    case Kind::comparison:
      for (std::size_t i = 1; i < count; ++i) {
        const double right = child(i);
        const double holds = apply(node.operators[i - 1], result, right);
        if (holds != 1) return holds;
        result = right;
      }
      return 1;
    case Kind::conjunction:
    case Kind::disjunction:
      for (std::size_t i = 1; i < count && !std::isnan(result); ++i) {
        if ((result != 0) == (node.kind == Kind::disjunction)) break;
        result = child(i);
      }
      return result;
    case Kind::membership: {
      if (node.children[1].kind != Kind::list) return no_answer;
      double matches = 0;
      for (const auto& item : node.children[1].children)
        matches += apply(equal, result, value_of(item, point));
      return apply(greater, matches, 0);
    }
    default: return no_answer;
  }
}

}  // namespace stenciltune::core
