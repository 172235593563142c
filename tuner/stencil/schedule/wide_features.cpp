#include "stencil/schedule/wide_features.hpp"

#include <algorithm>
#include <cmath>

#include "stencil/schedule/rules_of_thumb.hpp"
#include "stencil/schedule/sorted_layout.hpp"
#include "stencil/schedule/wide_layout.hpp"

namespace stenciltune::core {
namespace {

/// What one thread does.
struct Effort {
  double instructions;
  double waits;      ///< For memory, one after another.
  double reads = 1;  ///< Of the inputs from DRAM, for each cell.
  double registers = 40;
};

Effort effort_of_tile(const Group& group, const Policy& policy) {
  const auto fold = group.wide()->window->fold;
  const auto tile = wide_tile_of(group, policy);
  const double layers = policy.pack_lanes + 1;
  const double cells = tile.cells;
  // A load from shared memory holds its pipe for as long as four instructions take.
  double folding = 0;
  for (const auto& [first, length] : tile.runs) {
    const bool in_order = fold == Fold::weighted || (fold != Fold::sum && length < tile.cells);
    const double loads = length + (fold == Fold::sum ? 2 : 1) * (cells - 1);
    const double steps =
        in_order ? length * (cells * (fold == Fold::weighted ? 1 : 1.5) + 1) : loads + 4 * cells;
    folding += 8 + std::max(4 * loads, loads + steps) * (has_long_values(group) ? 2 : 1);
  }
  const double slabs = static_cast<double>(tile.slabs.size());
  const double loaded = slabs * tile.pitch * tile.loaded_rows / policy.threads();
  return {60 * slabs + loaded * (6 + layers * (3 + group.term->direct.operations)) + folding +
              cells * (8 + layers * (8 + group.direct.operations)),
          slabs + 1, 1 + 0.15 * (loaded / slabs / cells - 1), 24 + 2.5 * cells};
}

Effort effort_of_sorted_tile(const Group& group, const Policy& policy) {
  const auto& window = *group.wide()->window;
  const auto tile = sorted_layout_of(group, policy);
  const double own_entries = 1.0 * tile.entries() / policy.threads();
  const double bits = std::log2(tile.entries());
  const double sorting = bits * (bits + 3) / 6 * (tile.entry_bytes == 8 ? 22 : 14);
  const double cells = window.cell_count();
  const double edge = 2 * cells / window.box().span(1);
  // The pivot's steps in a warp's furthest lane: from a guess, and then from row to row.
  const double steps =
      tile.cells() / 4.0 + policy.tile_size_y * (16 + 2 * std::sqrt(edge) * tile.cells() / cells);
  return {own_entries * (sorting + 60 + 4 * group.term->direct.operations) + 5 * cells +
              policy.tile_size_y * (5 * edge + 200) + steps * (window.is_box() ? 8 : 13),
          own_entries / 8 + policy.tile_size_y};
}

Effort effort_of(const Group& group, const Policy& policy) {
  const auto& window = *group.wide()->window;
  const double term = 2 + group.term->direct.operations;
  const double cells = window.cell_count();
  const double strip = policy.strip_length;
  const int digits = divide_up(key_bits_of(group), kernel::digit_bits);
  switch (method_of(group, policy)) {
    case WideMethod::tile: return effort_of_tile(group, policy);
    case WideMethod::sorted_tile: return effort_of_sorted_tile(group, policy);
    case WideMethod::plain:
      return {cells * (5 + term) * (window.fold == Fold::rank ? key_bits_of(group) : 1), cells / 8};
    case WideMethod::running_sum: {
      const double run = policy.tile_size_x * group.stencil.channels;
      const double rows = window.box().span(1);
      const double a_row = 30 + 2 * run * term * (policy.load_bytes < 4 ? 2 : 1);
      return {(2 * strip + rows) * a_row +
                  strip * (30 * group.stencil.channels + run * (10 + 2 * group.direct.operations)),
              (strip + rows / 4) * (policy.prefetch > 0 ? 0.7 : 1), 1.5 + rows / strip,
              40 + 4 * run};
    }
    default: {
      const double search = 2 * kernel::histogram_words(window.cell_count(), key_bits_of(group));
      const double counted =
          digits > 1 ? strip * digits * cells : cells + strip * 2 * cells / window.box().span(1);
      return {counted * (12 + term) + strip * digits * search * (digits > 1 ? 6 : 1) + search,
              counted / 60};
    }
  }
}

std::vector<float> features_of_source(const Group& group, const Policy& policy) {
  const auto& window = *group.wide()->window;
  const auto method = method_of(group, policy);
  const bool is_tile = method == WideMethod::tile;
  const bool is_histogram = method == WideMethod::histogram;
  const bool slides = key_bits_of(group) <= kernel::digit_bits;
  return {flag(is_tile && window.fold == Fold::weighted),
          flag(is_tile && window.fold == Fold::sum),
          flag(is_tile && window.fold > Fold::weighted),
          flag(method == WideMethod::running_sum),
          flag(method == WideMethod::sorted_tile),
          flag(is_histogram && slides),
          flag(is_histogram && !slides),
          flag(is_histogram && group.wide()->is_real),
          flag(window.axis == 0),
          flag(window.axis == 2),
          flag(group.stencil.dimensions == 3),
          flag(has_long_values(group)),
          flag(policy.pack_lanes != 0),
          flag(policy.prefetch > 0),
          log_of(window.box().span(window.axis)),
          log_of(static_cast<double>(window.runs.size())),
          log_of(1 + group.term->direct.operations),
          log_of(1 + group.direct.operations),
          log_of(group.stencil.channels),
          log_of(narrowest_element(group.stencil.inputs)),
          log_of(policy.load_bytes),
          log_of(policy.store_bytes),
          log_of(policy.tile_size_x * policy.tile_size_y * policy.tile_size_z),
          log_of(policy.block_size_x),
          log_of(policy.threads())};
}

}  // namespace

/// Its loops are rolled, but the term and what follows the window are there for each cell of a run.
double wide_compile_seconds(const Group& group, const Policy& policy) {
  constexpr double of_rolled_loops = 0.6;
  constexpr double operations_a_second = 900;
  const auto bulk = [](const Group& part) {
    return part.direct.operations + instructions_of_slow_operation * part.direct.slow_operations;
  };
  const auto method = method_of(group, policy);
  int cells = method == WideMethod::tile ? kernel::tile_run * (policy.pack_lanes + 1) : 1;
  if (method == WideMethod::running_sum) cells = policy.tile_size_x * group.stencil.channels;
  const int terms = method == WideMethod::running_sum ? 6 : 3;
  return std::max(of_rolled_loops,
                  cells * (bulk(group) + terms * bulk(*group.term)) / operations_a_second);
}

Guess wide_time_guess(const Group& group, const Policy& policy, const Gpu& gpu, const Job& job) {
  const auto& stencil = group.stencil;
  const auto kernel = wide_kernel_plan(group, policy);
  const auto grid = host::grid_of({stencil.dimensions, stencil.channels, 1, 1, 0, {}, {}, {}},
                                  kernel, extent_of(job.size));
  const auto effort = effort_of(group, policy);
  const double blocks = 1.0 * grid[0] * grid[1] * grid[2] / gpu.multiprocessors;
  const int warps = divide_up(policy.threads(), warp_size);
  const int resident =
      resident_blocks(warps, std::min(effort.registers, 255.0), kernel.shared_bytes, gpu);
  const double bytes =
      (effort.reads * bytes_a_column(stencil.inputs) + bytes_a_column(stencil.outputs)) *
      columns_of(stencil, job.size);

  auto guess = time_of_pass(
      {blocks, resident, warps, effort.instructions, effort.waits, bytes / gpu.multiprocessors},
      features_of_source(group, policy));
  const auto share_at_edges = [&](int axis) { return 2.0F / static_cast<float>(1 + grid[axis]); };
  guess.features.insert(
      guess.features.end(),
      {log_of(1 + policy.strip_length), log_of(effort.reads), log_of(effort.instructions),
       share_at_edges(0), share_at_edges(1),
       log_of(std::clamp(bytes / static_cast<double>(gpu.l2_bytes), 0.01, 16.0))});
  return guess;
}

}  // namespace stenciltune::core
