#include "expr/operators.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "expr/limits.hpp"
#include "templates/real_math.cuh"

namespace stenciltune::core {
namespace {

using enum Operator;
using Wide = __int128;

Value narrowed(Wide value) {
  if (value != static_cast<std::int64_t>(value)) refuse("this integer does not fit in 64 bits");
  return static_cast<std::int64_t>(value);
}

Value integer_power(std::int64_t base, std::int64_t exponent) {
  if (base >= -1 && base <= 1 && exponent > 2) exponent = 2 - exponent % 2;
  Value result = std::int64_t{1};
  for (std::int64_t i = 0; i < exponent; ++i) result = narrowed(Wide{result.integer()} * base);
  return result;
}

Value fold_reals(Operator op, double a, double b) {
  switch (op) {
    case add: return a + b;
    case subtract: return a - b;
    case multiply: return a * b;
    case divide: return a / b;
    case floor_divide: return kernel::real_floor_divide(a, b);
    case modulo: return kernel::real_modulo(a, b);
    case minimum: return kernel::portable_minimum(a, b);
    case maximum: return kernel::portable_maximum(a, b);
    case power:
      if (a == 0 && b < 0) refuse("division by zero");
      if (a < 0 && b != std::floor(b)) refuse("a fractional power of a negative number is complex");
      return std::pow(a, b);
    default: refuse("bit operators need integers, not floats");
  }
}

Value fold_integers(Operator op, std::int64_t a, std::int64_t b) {
  if ((op == shift_left || op == shift_right) && b < 0) refuse("a shift count cannot be negative");
  switch (op) {
    case add: return narrowed(Wide{a} + b);
    case subtract: return narrowed(Wide{a} - b);
    case multiply: return narrowed(Wide{a} * b);
    case floor_divide: return narrowed(floor_quotient<Wide>(a, b));
    case modulo: return floor_remainder(a, b);
    case shift_left: return narrowed(a * (Wide{1} << std::min<std::int64_t>(b, 64)));
    case shift_right: return a >> std::min<std::int64_t>(b, 63);
    case bit_and: return a & b;
    case bit_or: return a | b;
    case bit_xor: return a ^ b;
    case minimum: return std::min(a, b);
    case maximum: return std::max(a, b);
    default:
      if (op == power && b >= 0) return integer_power(a, b);
      return fold_reals(op, static_cast<double>(a), static_cast<double>(b));
  }
}

template <class T>
bool holds(Operator op, const T& a, const T& b) {
  switch (op) {
    case less: return a < b;
    case less_equal: return a <= b;
    case greater: return a > b;
    case greater_equal: return a >= b;
    case equal: return a == b;
    default: return a != b;
  }
}

bool compare(Operator op, const Value& a, const Value& b) {
  if (a.is_integer() && b.is_integer()) return holds(op, a.integer(), b.integer());
  if (a.is_number() && b.is_number()) return holds(op, a.real(), b.real());
  if (a.is_text() && b.is_text()) return holds(op, a.text(), b.text());
  if ((op != equal && op != not_equal) || a.is_symbol() || b.is_symbol()) {
    refuse("cannot compare {} with {}", a.kind_name(), b.kind_name());
  }
  const bool same = a.is_list() && b.is_list() &&
                    std::equal(a.list().begin(), a.list().end(), b.list().begin(), b.list().end(),
                               [](const Value& x, const Value& y) { return compare(equal, x, y); });
  return same == (op == equal);
}

Value repeated(const Value::List& items, std::int64_t times) {
  check_list_length(static_cast<double>(items.size()) * static_cast<double>(times));
  Value::List result;
  for (std::int64_t i = 0; i < times && !items.empty(); ++i) {
    result.insert(result.end(), items.begin(), items.end());
  }
  return result;
}

}  // namespace

Value fold(Operator op, const Value& left, const Value& right) {
  if (op >= less && op <= not_equal) return compare(op, left, right);
  if (op == add && left.is_list() && right.is_list()) {
    auto items = left.list();
    items.insert(items.end(), right.list().begin(), right.list().end());
    return items;
  }
  if (op == multiply && left.is_list()) return repeated(left.list(), right.integer());
  if (op == multiply && right.is_list()) return repeated(right.list(), left.integer());
  if ((op == divide || op == floor_divide || op == modulo) && right.real() == 0) {
    refuse("division by zero");
  }
  if (left.is_integer() && right.is_integer()) {
    return fold_integers(op, left.integer(), right.integer());
  }
  return fold_reals(op, left.real(), right.real());
}

Value fold(Operator op, const Value& operand) {
  if (op == logical_not) return !operand.truth();
  if (op == invert) return ~operand.integer();
  if (op == to_real) return operand.real();
  if (!operand.is_integer()) return op == negate ? -operand.real() : std::fabs(operand.real());
  const Wide value = operand.integer();
  return narrowed(op == negate || value < 0 ? -value : value);
}

}  // namespace stenciltune::core
