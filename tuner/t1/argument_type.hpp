#pragma once

#include <string>

#include "config/field.hpp"
#include "problem/user_array.hpp"

namespace stenciltune::core {

/// The type of one element of an argument, such as `float4`.
struct ArgumentType {
  NumberFormat format;
  int components = 1;
  bool is_bool = false;

  std::int64_t bytes() const { return std::int64_t{format.bytes} * components; }
  bool is_real() const { return format.kind == NumberFormat::Kind::real; }
};

/// From an argument's `Type`, and for `custom`, which counts as bytes, its `TypeSize`.
ArgumentType read_argument_type(const Field& argument);

/// A number as it is stored. An integer format drops a fraction, and refuses what it cannot hold.
std::uint64_t encode_number(const NumberFormat& format, const Value& number);

}  // namespace stenciltune::core
