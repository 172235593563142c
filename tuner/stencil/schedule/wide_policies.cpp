#include "stencil/schedule/wide_policies.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace stenciltune::core {
namespace {

constexpr std::array strips{1, 4, 8, 16, 32, 48, 64, 96, 128, 192, 256, 512};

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

Effort effort_of(const Group& group, const Policy& policy) {
  const auto& window = *group.wide()->window;
  const double term = 2 + group.term->direct.operations;
  const double cells = window.cell_count();
  const double strip = policy.strip_length;
  const int digits = divide_up(key_bits_of(group), kernel::digit_bits);
  switch (method_of(group, policy)) {
    case WideMethod::tile: return effort_of_tile(group, policy);
    case WideMethod::plain:
      return {cells * (5 + term) * (window.fold == Fold::rank ? key_bits_of(group) : 1), cells / 8};
    case WideMethod::running_sum: {
      const double run = policy.tile_size_x * group.stencil.channels;
      const double rows = window.box().span(1);
      const double a_row = 30 + 2 * run * term * (policy.load_bytes < 4 ? 2 : 1);
      return {(2 * strip + rows) * a_row +
                  strip * (30 * group.stencil.channels + run * (10 + 2 * group.direct.operations)),
              (2 * strip + rows) * (policy.prefetch > 0 ? 0.5 : 1), 1.5 + rows / strip,
              40 + 3 * run};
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

std::vector<Policy> wished_policies(const Group& group) {
  std::vector<Policy> all;
  Policy wide{.load_bytes = full_alignment, .store_bytes = full_alignment, .pack_lanes = 1};
  const auto add = [&](int columns, int rows, int cells, int strip) {
    auto& policy = all.emplace_back(wide);
    policy.block_size_x = columns;
    policy.block_size_y = rows;
    policy.tile_size_x = cells;
    policy.strip_length = strip;
    policy.prefetch = strip > 16 ? 4 : 0;
  };
  if (group.wide()->window->fold == Fold::rank) {
    for (const int threads : {64, 32, 128}) {
      for (const int strip : strips) add(threads, 1, 1, strip);
    }
    return all;
  }
  for (int pixels = 16; suits_running_sum(group) && pixels >= 4; pixels /= 2) {
    for (const int strip : strips) add(128, 1, pixels, strip);
  }
  // Along x, only an odd count of cells spreads a warp over the banks.
  const auto counts = group.wide()->window->axis == 0 ? std::vector{5, 9, 13, 17, 19, 23, 27, 33}
                                                      : std::vector{4, 8, 12, 16, 24, 32};
  for (const int threads : {256, 128, 512}) {
    for (const int columns : {32, 64, 128, 16}) {
      for (const int cells : counts) add(columns, threads / columns, cells, 0);
    }
  }
  return all;
}

}  // namespace

double estimated_time_of_wide(const Group& group, const Policy& policy, const Job& job) {
  constexpr double multiprocessors = 132;
  constexpr double shared_bytes = 228 << 10;
  constexpr double instructions_a_microsecond = 2.1e5;  // Of the threads of one multiprocessor.
  constexpr double bytes_a_microsecond = 3e6;
  constexpr double microseconds_a_wait = 0.7;
  const auto& stencil = group.stencil;
  const auto kernel = wide_kernel_plan(group, policy);
  const auto grid = host::grid_of({stencil.dimensions, stencil.channels, 1, 1, 0, {}, {}, {}},
                                  kernel, extent_of(job.size));
  const auto effort = effort_of(group, policy);
  const double blocks = 1.0 * grid[0] * grid[1] * grid[2];
  const double threads = round_up(policy.threads(), warp_size);
  const double resident = std::max(
      1.0, std::floor(std::min({32.0, 2048 / threads, shared_bytes / (kernel.shared_bytes + 1024),
                                65536 / (threads * effort.registers)})));
  const double turns = std::ceil(blocks / multiprocessors);
  const double computing = turns * threads * effort.instructions / instructions_a_microsecond;
  const double waiting = std::max(1.0, turns / resident) *
                         (effort.waits * microseconds_a_wait + effort.instructions / 1000);
  double bytes = 0;
  for (const auto& input : stencil.inputs) bytes += effort.reads * input.column_bytes();
  for (const auto& output : stencil.outputs) bytes += output.column_bytes();
  const double moving = bytes * static_cast<double>(cell_count(stencil.grid_size(job.size))) *
                        stencil.channels / bytes_a_microsecond;
  return 2 + std::cbrt(std::pow(computing, 3) + std::pow(waiting, 3) + std::pow(moving, 3));
}

std::vector<Policy> wide_policies(const Group& group, const Gpu& gpu, const Job& job) {
  std::multimap<double, Policy> ranked;
  std::set<Policy> seen;
  for (const auto& wished : wished_policies(group)) {
    const auto policy = fit(group, wished, job);
    if (seen.insert(policy).second && obstacle_to(group, policy, gpu).empty())
      ranked.emplace(estimated_time_of_wide(group, policy, job), policy);
  }
  std::vector<Policy> policies;
  for (const auto& [time, policy] : ranked) policies.push_back(policy);
  if (policies.empty()) policies.push_back(fit(group, {.use_registers = 0}, job));
  return policies;
}

std::vector<int> wide_values(const PolicyField& field, const Group& group, const Gpu& gpu,
                             const Job& job) {
  std::set<int> values;
  for (const auto& policy : wide_policies(group, gpu, job)) values.insert(policy.*field.member);
  if (field.member == &Policy::prefetch && suits_running_sum(group)) values.insert({0, 2, 8});
  return {values.begin(), values.end()};
}

Policy rescaled_wide(const Group& group, Policy winner, const Job& tuned, const Job& job) {
  if (winner.strip_length == 0 || job.size == tuned.size) return winner;
  const auto time_with = [&](int strip) {
    winner.strip_length = strip;
    return estimated_time_of_wide(group, winner, job);
  };
  winner.strip_length = std::ranges::min(strips, {}, time_with);
  return winner;
}

}  // namespace stenciltune::core
