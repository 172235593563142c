#include "base/element.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include <bit>
#include "base/names.hpp"
#include "templates/half.cuh"

namespace stenciltune::core {
namespace {

using enum ElementType;

constexpr Names<ElementType, 24> type_names{{
    {"uint8", uint8},   {"int8", int8},       {"uint16", uint16},     {"int16", int16},
    {"int32", int32},   {"half", half},       {"float", float32},     {"double", float64},
    {"float16", half},  {"float32", float32}, {"float64", float64},   {"uchar", uint8},
    {"ushort", uint16}, {"short", int16},     {"int", int32},         {"uint8_t", uint8},
    {"int8_t", int8},   {"uint16_t", uint16}, {"int16_t", int16},     {"int32_t", int32},
    {"bool", boolean},  {"uint32", uint32},   {"bfloat16", bfloat16}, {"uint32_t", uint32},
}};

bool is_unsigned(ElementType type) {
  return type == uint8 || type == uint16 || type == uint32 || type == boolean;
}

template <class T>
T read(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void write(T value, char* to) {
  std::memcpy(to, &value, sizeof value);
}

}  // namespace

ElementType parse_element_type(std::string_view name) {
  return parse_name(type_names, name, "type");
}
std::string to_string(ElementType type) {
  return type == int64 ? "int64" : name_in(type_names, type);
}

int size_of(ElementType type) {
  constexpr std::array sizes{1, 1, 2, 2, 4, 2, 4, 8, 8, 1, 4, 2};
  return sizes[static_cast<std::size_t>(type)];
}

std::int64_t lowest(ElementType type) { return is_unsigned(type) ? 0 : -1 - highest(type); }

std::int64_t highest(ElementType type) {
  const int bits = type == boolean ? 1 : 8 * size_of(type) - (is_unsigned(type) ? 0 : 1);
  return static_cast<std::int64_t>((std::uint64_t{1} << bits) - 1);
}

double load_element(ElementType type, const char* from) {
  switch (type) {
    case boolean:
    case uint8: return read<std::uint8_t>(from);
    case int8: return read<std::int8_t>(from);
    case uint16: return read<std::uint16_t>(from);
    case int16: return read<std::int16_t>(from);
    case int32: return read<std::int32_t>(from);
    case uint32: return read<std::uint32_t>(from);
    case bfloat16: return std::bit_cast<float>(std::uint32_t{read<std::uint16_t>(from)} << 16);
    case int64: return static_cast<double>(read<std::int64_t>(from));
    case half: return kernel::portable_half_to_float(read<std::uint16_t>(from));
    case float32: return read<float>(from);
    case float64: break;
  }
  return read<double>(from);
}

void store_element(ElementType type, double value, char* to) {
  if (type == half) return write(kernel::portable_round_to_half(value), to);
  if (type == bfloat16) return write(kernel::portable_round_to_bfloat16(value), to);
  if (type == boolean) return write(value != 0, to);
  if (type == float32) return write(static_cast<float>(value), to);
  if (type == float64) return write(value, to);
  const double most =
      type == int64 ? std::nextafter(0x1p63, 0) : static_cast<double>(highest(type));
  const double limited = std::clamp(std::nearbyint(value), static_cast<double>(lowest(type)), most);
  const auto integer = std::isnan(value) ? 0 : static_cast<std::int64_t>(limited);
  std::memcpy(to, &integer, size_of(type));  // CUDA hosts are little-endian.
}

double rounded_to(ElementType type, double value) {
  std::array<char, sizeof(double)> stored{};
  store_element(type, value, stored.data());
  return load_element(type, stored.data());
}

}  // namespace stenciltune::core
