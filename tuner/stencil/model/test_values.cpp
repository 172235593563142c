#include "stencil/model/test_values.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "stencil/model/allowed_values.hpp"

namespace stenciltune::core {
namespace {

double special_value(ElementType type, std::uint64_t choice) {
  using Limits = std::numeric_limits<double>;
  if (!is_real(type)) return static_cast<double>(choice % 2 == 0 ? lowest(type) : highest(type));
  constexpr std::array values{Limits::quiet_NaN(),
                              Limits::infinity(),
                              -Limits::infinity(),
                              0.0,
                              -0.0,
                              1e-7,
                              -1e-40,
                              65000.0,
                              -3e9,
                              0.5};
  return values[choice % values.size()];
}

double unit_value(std::uint64_t bits) { return static_cast<double>(bits >> 11) * 0x1p-53; }

/// Small where it can be, so that few results saturate.
double argument_value(const Argument& argument, std::uint64_t bits) {
  const bool is_whole = !is_real(argument.type);
  double low = is_whole ? static_cast<double>(lowest(argument.type)) : -HUGE_VAL;
  double high = is_whole ? static_cast<double>(highest(argument.type)) : HUGE_VAL;
  if (const auto allowed = allowed_values(argument)) {
    low = std::max(low, allowed->front());
    high = std::min(high, allowed->back());
  }
  const double reach = is_whole ? 9 : 1;
  const double centre = std::max(low, std::min(0.0, high));
  low = std::max(low, centre - reach);
  high = std::min(high, centre + reach);
  return rounded_to(argument.type, std::lerp(low, high, unit_value(bits)));
}

}  // namespace

double test_value(ElementType type, ValueKind kind, std::uint64_t bits) {
  const double unit = unit_value(bits);
  if (kind == ValueKind::binary || type == ElementType::boolean)
    return static_cast<double>(bits % 2);
  if (kind == ValueKind::positive) return unit * (is_real(type) ? 300 : 100);
  if (kind == ValueKind::awkward && bits % (is_real(type) ? 16 : 2) == 0)
    return special_value(type, bits >> 4);
  if (is_real(type)) return unit * 2 - 1;
  return std::lerp(static_cast<double>(lowest(type)), static_cast<double>(highest(type)), unit);
}

std::uint64_t scrambled(std::uint64_t seed, std::uint64_t number) {
  std::uint64_t bits = seed + (number + 1) * 0x9e3779b97f4a7c15;  // SplitMix64's constants.
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

Stencil with_short_tables(Stencil stencil) {
  constexpr std::int64_t longest = 4099;
  for (auto* images : {&stencil.inputs, &stencil.looked_up}) {
    for (auto& image : *images) image.table_length = std::min(image.table_length, longest);
  }
  return stencil;
}

std::vector<Argument> with_test_values(std::vector<Argument> arguments, std::uint64_t seed) {
  std::uint64_t count = 0;
  for (auto& argument : arguments) {
    for (auto& value : argument.values) value = argument_value(argument, scrambled(seed, count++));
  }
  return arguments;
}

}  // namespace stenciltune::core
