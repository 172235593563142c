#pragma once

#include <cstdint>
#include <stenciltune/size.hpp>
#include <string>
#include <string_view>

namespace stenciltune::core {

inline constexpr std::int64_t max_extent = std::int64_t{1} << 28;
/// Keeps a row's elements, with a halo, inside a 32-bit index.
inline constexpr std::int64_t max_row_elements = std::int64_t{1} << 30;
inline constexpr std::int64_t max_cells = std::int64_t{1} << 40;

/// Reads `W`, `WxH` or `WxHxD`.
Size parse_size(std::string_view text);
/// Refuses an empty size, or one past the limits.
void check_size(const Size& size);
std::string to_string(const Size& size);

inline std::int64_t cell_count(const Size& size) { return size.width * size.height * size.depth; }

template <class T>
constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

}  // namespace stenciltune::core
