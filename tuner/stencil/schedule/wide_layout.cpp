#include "stencil/schedule/wide_layout.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "stencil/schedule/sorted_layout.hpp"

namespace stenciltune::core {
namespace {

constexpr int most_cells = 33;
constexpr int most_running_columns = 64;

const WideWindow& window_in(const Group& group) { return *group.wide()->window; }

Range range_of_term(const Group& group) {
  const auto& term = group.stencil.term;
  return term[term.results.front()].range;
}

/// Whether two cells can share a word.
bool suits_pairs(const Group& group) {
  const auto& node = *group.wide();
  return !node.is_real && node.range.within(0, 65535) && range_of_term(group).within(0, 65535);
}

int word_bytes_of(const Group& group) { return has_long_values(group) ? 8 : 4; }

/// The narrowest width that gives each of `images` what it gets of `wanted`.
int narrowest_width(const std::vector<ImageSpec>& images, int run, int wanted) {
  int least = full_alignment;
  int most = 1;
  for (const auto& image : images) {
    least = std::min(least, size_of(image.type));
    most = std::max(most, access_bytes(image, run, wanted));
  }
  return images.empty() ? 1 : std::max(least, std::min(most, wanted));
}

void fit_tile(const Group& group, const Policy& wished, Policy& p) {
  const auto axis = window_in(group).axis;
  const int unit = std::lcm(axis == 0 ? group.stencil.channels : 1, kernel::tile_run);
  const int cells = wished.tile_size_x * wished.tile_size_y * wished.tile_size_z;
  p.block_size_x =
      std::min(round_up(wished.block_size_x, unit), max_threads_per_block / unit * unit);
  const int rows =
      std::min(wished.block_size_y * wished.block_size_z,
               std::min(max_threads_per_block / p.block_size_x, axis == 2 ? 64 : 1024));
  (axis == 2 ? p.block_size_z : p.block_size_y) = rows;
  p.*std::array{&Policy::tile_size_x, &Policy::tile_size_y, &Policy::tile_size_z}[axis] =
      std::min(cells, most_cells);
  p.pack_lanes = suits_pairs(group) ? wished.pack_lanes : 0;
}

void fit_running_sum(const Group& group, const Policy& wished, Policy& p) {
  constexpr int fewest_owning_lanes = 8;
  p.block_size_x = round_up(wished.block_size_x, warp_size);
  p.tile_size_x = std::min(wished.tile_size_x, most_running_columns / group.stencil.channels);
  while (owning_lanes_of(group, p) < fewest_owning_lanes)
    p.tile_size_x = static_cast<int>(std::bit_ceil(static_cast<unsigned>(p.tile_size_x + 1)));
  p.prefetch = wished.prefetch;
  p.max_registers = wished.max_registers;
}

}  // namespace

bool suits_running_sum(const Group& group) {
  const auto& window = window_in(group);
  if (window.fold != Fold::sum) return false;
  const auto box = window.box();
  return window.is_box() && box.span(2) == 1 && box.span(0) <= most_running_width &&
         group.stencil.channels <= most_running_channels;
}

WideMethod method_of(const Group& group, const Policy& policy) {
  if (policy.use_registers == 0) return WideMethod::plain;
  if (policy.strip_length == 0 && suits_sorted_tile(group)) return WideMethod::sorted_tile;
  if (window_in(group).fold == Fold::rank) return WideMethod::histogram;
  return policy.strip_length > 0 && suits_running_sum(group) ? WideMethod::running_sum
                                                             : WideMethod::tile;
}

bool has_long_values(const Group& group) {
  const auto& node = *group.wide();
  if (node.is_real) return group.stencil.compute_type == ElementType::float64;
  return !node.range.within(INT32_MIN, INT32_MAX) ||
         !range_of_term(group).within(INT32_MIN, INT32_MAX);
}

int key_bits_of(const Group& group) {
  if (group.wide()->is_real) return 8 * word_bytes_of(group);
  const auto [low, high] = group.wide()->range;
  const auto largest = static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low);
  return std::max(1, static_cast<int>(std::bit_width(largest)));
}

WideTileLayout wide_tile_of(const Group& group, const Policy& policy) {
  using kernel::round_down, kernel::tile_run;
  constexpr int bytes_that_any_gpu_has = 48 << 10;
  const auto& window = window_in(group);
  const std::size_t row_axis = window.axis == 2 ? 2 : 1;
  const int channels = group.stencil.channels;
  WideTileLayout tile{policy.tile_size_x * policy.tile_size_y * policy.tile_size_z,
                      policy.block_size_y * policy.block_size_z,
                      0,
                      0,
                      {},
                      {}};
  const int columns = policy.block_size_x * policy.tile_size_x;
  const int rows = tile.block_rows * (window.axis == 0 ? 1 : tile.cells);
  const int most_words =
      std::max(bytes_that_any_gpu_has / word_bytes_of(group), 2 * (columns + tile_run) * rows);
  const auto pitch_for = [&](const Box& box) {
    return round_up(columns + box.high[0] * channels - round_down(box.low[0] * channels, tile_run),
                    tile_run);
  };

  const int longest = window.axis == 0 ? (most_words / rows - columns - 2 * tile_run) / channels + 1
                                       : most_words / (columns + tile_run) - rows + 1;
  const auto whole = window.box();
  const bool holds_rows = window.axis != 0 || whole.span(0) <= longest;
  for (auto [first, length] : window.runs) {
    for (int pieces = divide_up(length, std::max(1, longest)); pieces > 0; --pieces) {
      const int own = tile.runs.emplace_back(Stretch{first, length / pieces}).length;
      first[window.axis] += own;
      length -= own;
    }
  }
  std::optional<Box> slab;
  for (int i = 0; i < std::ssize(tile.runs); ++i) {
    const auto own = box_of(tile.runs[i], window.axis);
    const auto both = hull(slab, own);
    const bool joins = slab && holds_rows && both.span(3 - row_axis) == 1 &&
                       pitch_for(whole) * (rows + both.span(row_axis) - 1) <= most_words;
    slab = joins ? both : own;
    if (!joins) tile.slabs.emplace_back().first_run = i;
    tile.slabs.back() = {tile.slabs.back().first_run, i + 1,
                         round_down(slab->low[0] * channels, tile_run), slab->low[row_axis],
                         slab->low[3 - row_axis]};
    tile.pitch = std::max(tile.pitch, pitch_for(*slab));
    tile.loaded_rows = std::max(tile.loaded_rows, rows + slab->span(row_axis) - 1);
  }
  // Where a warp has several rows, the next one goes on in the banks where this one ends.
  while (window.axis == 0 && policy.block_size_x % warp_size != 0 &&
         (tile.pitch - columns) % warp_size != 0)
    tile.pitch += tile_run;
  return tile;
}

int owning_lanes_of(const Group& group, const Policy& policy) {
  const auto box = window_in(group).box();
  const int pixels = policy.tile_size_x;
  return warp_size -
         (pixels - 1 + box.high[0] - kernel::round_down(box.low[0] - 1, pixels)) / pixels;
}

int rim_columns_of(const Group& group, const Policy& policy) {
  const auto box = window_in(group).box();
  const auto& reach = group.term->footprint;
  const int pixels = policy.tile_size_x;
  const auto lanes_for = [&](int count) { return divide_up(std::max(0, count), pixels); };
  const int lanes = lanes_for(1 - box.low[0]) + lanes_for(-reach.low[0]) + 1 +
                    lanes_for(reach.high[0]) + lanes_for(box.high[0]);
  return round_up(std::min(lanes, warp_size) * pixels * group.stencil.channels, warp_size);
}

host::KernelPlan wide_kernel_plan(const Group& group, const Policy& policy) {
  const auto& window = window_in(group);
  const auto method = method_of(group, policy);
  std::array cells{policy.tile_size_x, std::max(policy.tile_size_y, policy.strip_length),
                   policy.tile_size_z};
  std::int64_t shared_bytes = 0;
  int extra_runs = 0;
  if (method == WideMethod::tile) {
    const auto tile = wide_tile_of(group, policy);
    shared_bytes = std::int64_t{tile.pitch} * tile.loaded_rows * word_bytes_of(group);
    cells[window.axis == 2 ? 2 : 1] *= policy.pack_lanes + 1;
  } else if (method == WideMethod::histogram) {
    shared_bytes = std::int64_t{4} * policy.threads() *
                   kernel::histogram_words(window.cell_count(), key_bits_of(group));
  } else if (method == WideMethod::sorted_tile) {
    shared_bytes = sorted_layout_of(group, policy).shared_bytes();
    // Each channel has a last block of its own.
    extra_runs = (group.stencil.channels - 1) * (policy.block_size_x - 1);
  } else if (method == WideMethod::running_sum) {
    cells[0] *= group.stencil.channels;
    shared_bytes = std::int64_t{rim_columns_of(group, policy)} * word_bytes_of(group) *
                   policy.threads() / warp_size;
  }
  const std::array block{policy.block_size_x, policy.block_size_y, policy.block_size_z};
  const auto across = group.stencil.across_axis();
  return {.block = {static_cast<unsigned>(block[0]), static_cast<unsigned>(block[1]),
                    static_cast<unsigned>(block[2])},
          .shared_bytes = static_cast<unsigned>(shared_bytes),
          .scale = group.stencil.grid,
          .cells = {cells[0], cells[across], cells[group.stencil.along_axis()]},
          .strip_length = policy.strip_length,
          .extra_runs = extra_runs,
          .extra_rows = 0,
          .owning_lanes =
              method == WideMethod::running_sum ? owning_lanes_of(group, policy) : warp_size,
          .owned_rows = block[across] * cells[across],
          .starts_early = false,
          .images = {}};
}

Policy fit_wide(const Group& group, const Policy& wished, const Job& job,
                std::vector<Adjustment>* adjustments) {
  Policy p{.block_size_x = wished.block_size_x,
           .block_size_y = 1,
           .use_registers = wished.use_registers,
           .inline_stages = wished.inline_stages,
           .whole_windows = wished.whole_windows};
  const auto method = method_of(group, wished);
  if (method == WideMethod::plain) {
    p.block_size_y = wished.block_size_y;
    p.block_size_z = wished.block_size_z;
  } else if (method == WideMethod::histogram) {
    p.strip_length = std::max(1, wished.strip_length);
  } else if (method == WideMethod::sorted_tile) {
    fit_sorted_tile(group, wished, p);
  } else {
    p.strip_length = method == WideMethod::tile ? 0 : wished.strip_length;
    (method == WideMethod::tile ? fit_tile : fit_running_sum)(group, wished, p);
    const int run =
        method == WideMethod::tile ? kernel::tile_run : p.tile_size_x * group.stencil.channels;
    const auto& stencil = group.stencil;
    p.load_bytes = narrowest_width(stencil.inputs, run, std::min(wished.load_bytes, job.alignment));
    p.store_bytes =
        narrowest_width(stencil.outputs, run, std::min(wished.store_bytes, job.alignment));
  }
  for (const auto member : {&Policy::fused_steps, &Policy::fused_levels, &Policy::use_shmem,
                            &Policy::two_stages, &Policy::share_partials}) {
    if (adjustments != nullptr && p.*member != wished.*member)
      adjustments->push_back({member, "a wide window needs whole_windows=0 for it"});
  }
  return p;
}

std::string_view obstacle_to_wide(const Group& group, const Policy& policy) {
  constexpr int most_operations = 8000;
  if (method_of(group, policy) != WideMethod::running_sum) return {};
  const int a_column = 2 * group.stencil.graph.size() + 10 * group.stencil.term.size();
  return policy.tile_size_x * group.stencil.channels * a_column > most_operations
             ? "its tile is too large for a thread's registers"
             : "";
}

}  // namespace stenciltune::core
