#pragma once

#include <cstdint>
#include <string>

namespace stenciltune::core {

/// How the numbers in an array are stored. A vector type counts as its components.
struct NumberFormat {
  enum class Kind { unsigned_integer, signed_integer, real };
  Kind kind = Kind::real;
  int bytes = 4;
};

/// Values that are made on the GPU, so that they need not travel there.
struct Fill {
  enum class Kind { none, constant, random };
  Kind kind = Kind::none;
  std::uint64_t bits = 0;  ///< A constant as it is stored, or a random seed.
  double limit = 1;        ///< Random values are uniform from 0 up to this.
};

/// A value is right if it is within `absolute + relative * |expected|`. NaN never is.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
  /// Whether `absolute` bounds the sum of all the differences instead.
  bool is_summed = false;
};

/// What a buffer of a user's own kernel has beyond a stencil's image.
struct UserArray {
  NumberFormat format = {};
  Fill start = {};     ///< In place of `Buffer::contents`.
  Fill expected = {};  ///< In place of `Buffer::expected`.
  Tolerance tolerance = {};
  /// A `__constant__` variable that it is copied to, in the kernels that have one.
  std::string symbol = {};
};

}  // namespace stenciltune::core
