#include "t1/argument_type.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "base/text.hpp"
#include "templates/half.cuh"

namespace stenciltune::core {
namespace {

using enum NumberFormat::Kind;

struct NamedFormat {
  std::string_view name;
  NumberFormat format;
  bool has_vectors = false;
};

/// T1's names, and then C's. In T1 `float16` is a vector of 16, and `int8` is one byte.
constexpr std::array<NamedFormat, 25> formats{{
    {"bool", {unsigned_integer, 1}},
    {"int8", {signed_integer, 1}},
    {"uint8", {unsigned_integer, 1}},
    {"int16", {signed_integer, 2}},
    {"uint16", {unsigned_integer, 2}},
    {"int32", {signed_integer, 4}},
    {"uint32", {unsigned_integer, 4}},
    {"int64", {signed_integer, 8}},
    {"uint64", {unsigned_integer, 8}},
    {"half", {real, 2}, true},
    {"float", {real, 4}, true},
    {"double", {real, 8}, true},
    {"float32", {real, 4}},
    {"float64", {real, 8}},
    {"char", {signed_integer, 1}, true},
    {"uchar", {unsigned_integer, 1}, true},
    {"short", {signed_integer, 2}, true},
    {"ushort", {unsigned_integer, 2}, true},
    {"int", {signed_integer, 4}, true},
    {"uint", {unsigned_integer, 4}, true},
    {"long", {signed_integer, 8}, true},
    {"ulong", {unsigned_integer, 8}, true},
    {"longlong", {signed_integer, 8}, true},
    {"ulonglong", {unsigned_integer, 8}, true},
    {"size", {unsigned_integer, 8}},
}};

}  // namespace

ArgumentType read_argument_type(const Field& argument) {
  constexpr std::int64_t max_custom_bytes = 1 << 20;
  const auto field = argument.at("Type");
  const auto wanted = lower_case(trim(field.text()));
  if (wanted == "custom") {
    return {{unsigned_integer, 1},
            static_cast<int>(argument.at("TypeSize").integer(1, max_custom_bytes))};
  }
  std::vector<std::string> known{"custom"};
  for (const auto& [name, format, has_vectors] : formats) {
    known.emplace_back(name);
    if (wanted == name || wanted == known.back() + "_t") return {format, 1, name == "bool"};
    for (const int components : {2, 3, 4, 8, 16}) {
      if (has_vectors && wanted == fmt::format("{}{}", name, components))
        return {format, components};
    }
  }
  field.reject(fmt::format("unknown type {}{}", quote(field.text()), suggest(wanted, known)));
}

std::uint64_t encode_number(const NumberFormat& format, const Value& number) {
  const double value = number.real();
  if (format.kind == real) {
    if (format.bytes == 2) return kernel::portable_round_to_half(value);
    if (format.bytes == 4) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
    return std::bit_cast<std::uint64_t>(value);
  }
  const int bits = 8 * format.bytes;
  const __int128 least = format.kind == signed_integer ? -(__int128{1} << (bits - 1)) : 0;
  const bool converts = std::fabs(value) <= 0x1p64;
  const auto whole =
      number.is_integer() ? number.integer() : static_cast<__int128>(converts ? value : 0);
  if (!converts || whole < least || whole >= least + (__int128{1} << bits))
    refuse("{} does not fit in {}int{}", value, least == 0 ? "u" : "", bits);
  return static_cast<std::uint64_t>(whole);
}

}  // namespace stenciltune::core
