#pragma once

#include <string_view>

#include "expr/value.hpp"

namespace stenciltune::core {

enum class Operator {
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  modulo,
  power,
  shift_left,
  shift_right,
  bit_and,
  bit_or,
  bit_xor,
  less,
  less_equal,
  greater,
  greater_equal,
  equal,
  not_equal,
  minimum,
  maximum,
  negate,
  invert,
  logical_not,
  absolute,
  to_real,
  select,  ///< Of a condition, the value if it holds, and the value if not.
};

/// Python's meaning of a binary operator on constants, except that integers end at 64 bits.
Value fold(Operator op, const Value& left, const Value& right);
Value fold(Operator op, const Value& operand);

/// Python's `//` and `%`. The divisor is not 0, and the quotient fits.
template <class Integer>
constexpr Integer floor_quotient(Integer a, Integer b) {
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

template <class Integer>
constexpr Integer floor_remainder(Integer a, Integer b) {
  if (b == -1) return 0;
  const Integer remainder = a % b;
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

}  // namespace stenciltune::core
