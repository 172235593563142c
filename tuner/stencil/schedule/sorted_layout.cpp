#include "stencil/schedule/sorted_layout.hpp"

#include <algorithm>
#include <bit>

#include "stencil/schedule/wide_layout.hpp"

namespace stenciltune::core {
namespace {

/// So few that a cell's spot takes 16 bits, or 15 in an entry of 8 bytes.
constexpr int most_bytes_of_entries = 128 << 10;

int entry_bytes_of(const Group& group) { return key_bits_of(group) > 16 ? 8 : 4; }

/// The most rows of cells, each this long, that so many bytes of entries serve.
std::int64_t rows_served(const Group& group, int columns, int bytes = most_bytes_of_entries) {
  const auto box = group.wide()->window->box();
  const auto a_row = std::int64_t{columns + box.span(0) - 1} * box.span(2) * entry_bytes_of(group);
  return bytes / a_row - (box.span(1) - 1);
}

}  // namespace

int SortedLayout::entries() const {
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(cells())));
}

SortedLayout sorted_layout_of(const Group& group, const Policy& policy) {
  const auto& window = *group.wide()->window;
  const auto box = window.box();
  return {policy.block_size_x + box.span(0) - 1,
          (policy.block_size_y * policy.tile_size_y + box.span(1) - 1) * box.span(2),
          entry_bytes_of(group), window.is_box() ? 0 : box.span(0) * box.span(1) * box.span(2)};
}

bool suits_sorted_tile(const Group& group) {
  return group.wide()->window->fold == Fold::rank && key_bits_of(group) <= 48 &&
         rows_served(group, warp_size) > 0;
}

void fit_sorted_tile(const Group& group, const Policy& wished, Policy& policy) {
  policy.block_size_x = round_up(wished.block_size_x, warp_size);
  while (rows_served(group, policy.block_size_x) <= 0) policy.block_size_x -= warp_size;
  const auto rows = static_cast<int>(rows_served(group, policy.block_size_x));
  policy.block_size_y =
      std::min({wished.block_size_y, rows, max_threads_per_block / policy.block_size_x});
  policy.tile_size_y = std::min(wished.tile_size_y, rows / policy.block_size_y);
}

std::vector<Policy> full_sorted_tiles(const Group& group) {
  constexpr int longest_strip = 64;
  std::vector<Policy> policies;
  if (!suits_sorted_tile(group)) return policies;
  for (int bytes = 8 << 10; bytes <= most_bytes_of_entries; bytes *= 2) {
    for (const int columns : {32, 64, 96}) {
      const auto rows = static_cast<int>(rows_served(group, columns, bytes));
      if (rows <= 0) continue;
      for (const int threads : {128, 256, 512}) {
        const int strips = std::min(rows, threads / columns);
        policies.push_back({.block_size_x = columns,
                            .block_size_y = strips,
                            .tile_size_y = std::min(longest_strip, rows / strips)});
      }
    }
  }
  return policies;
}

}  // namespace stenciltune::core
