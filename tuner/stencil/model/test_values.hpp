#pragma once

#include <cstdint>
#include <vector>

#include "stencil/model/stencil.hpp"

namespace stenciltune::core {

/// Random values alone would leave a rule such as the Game of Life with one answer, and a
/// logarithm with NaN.
enum class ValueKind {
  any,       ///< Of the whole type, or from -1 to 1.
  binary,    ///< 0 and 1.
  positive,  ///< Up to a few hundred.
  awkward,   ///< Any, with the type's extremes, NaN, infinities and signed zeros among them.
};

/// The value that 64 random bits choose. It still has to be rounded to the type.
double test_value(ElementType type, ValueKind kind, std::uint64_t bits);

/// Bits that look random, and depend on all of `seed` and `number`.
std::uint64_t scrambled(std::uint64_t seed, std::uint64_t number);

/// With no table longer than a test needs.
Stencil with_short_tables(Stencil stencil);

/// Other values that a launch could give, since a config's own are often all alike.
std::vector<Argument> with_test_values(std::vector<Argument> arguments, std::uint64_t seed);

}  // namespace stenciltune::core
