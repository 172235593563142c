#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace stenciltune::core {

/// The type of one channel of one pixel. Only a stage that states no type, or a reduction, can be
/// `int64`.
// clang-format off
enum class ElementType { uint8, int8, uint16, int16, int32, half, float32, float64, int64, boolean, uint32, bfloat16 };
// clang-format on

/// Reads a type's name in any letter case, and its usual aliases.
ElementType parse_element_type(std::string_view name);
std::string to_string(ElementType type);

int size_of(ElementType type);
inline bool is_real(ElementType type) {
  return (type >= ElementType::half && type <= ElementType::float64) ||
         type == ElementType::bfloat16;
}

/// Whether data of the type `given` can be read as `wanted`. Bytes and bools are stored alike.
inline bool serves_as(ElementType given, ElementType wanted) {
  const auto stored = [](ElementType type) {
    return type == ElementType::boolean ? ElementType::uint8 : type;
  };
  return stored(given) == stored(wanted);
}

/// The limits of an integer type.
std::int64_t lowest(ElementType type);
std::int64_t highest(ElementType type);

/// Exact, since a double holds every value of every type but `int64`.
double load_element(ElementType type, const char* from);
/// Rounds to nearest even. An integer type saturates, and takes NaN as 0. A bool is 1 unless the
/// value is 0.
void store_element(ElementType type, double value, char* to);
/// What `value` is once it has been stored.
double rounded_to(ElementType type, double value);

}  // namespace stenciltune::core
