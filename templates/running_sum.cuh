// The sum of integers over a box, at a cost that does not depend on its size. A warp walks down a
// strip. Each column's sum gains a row and loses one, and a cell's sum is the difference of two
// prefix sums along the row. The last lanes of a warp only serve the others.
#pragma once

#include "wide_folds.cuh"
#include "wide_results.cuh"

namespace stenciltune::kernel {

template <class Stencil, class Term, class Wide, class Policy>
struct RunningSum {
  using Value = typename Wide::Value;
  using Sum = Folded<Wide>;
  static constexpr int channels = Stencil::channels, pixels = Policy::pixels;
  static constexpr int run = pixels * channels;
  static constexpr int left = Wide::box.column.first / channels;
  static constexpr int right = Wide::box.column.last / channels;
  /// In pixels, from the run that a lane stores to the one that it sums.
  static constexpr int shift = round_down(left - 1, pixels);
  static constexpr int rim_turns = Policy::rim_columns / warp_size;

  const Launch<Stencil>& launch;
  const Interior<Term, run> interior;
  int first_column, plane;  // Of the warp's sums.
  Sum of_column[run] = {};

  // The rim is the warp's columns that are not in the interior. Lanes that went through theirs one
  // by one would hold up the whole strip, so all lanes share them, and hand the sums over.
  int left_rim, first_right, rim_count;
  Sum of_rim[rim_turns] = {};

  ST_FUNCTION RunningSum(const Launch<Stencil>& given, int first_stored, int own_plane)
      : launch(given),
        interior(given.geometry.extent),
        first_column(first_stored + shift * channels),
        plane(own_plane + Wide::Runs::at(0).z) {
    const int needed = launch.geometry.extent.column + Wide::box.column.last - first_column;
    const int count = smaller(warp_size * run, round_up(larger(0, needed), run));
    left_rim = smaller(count, larger(0, interior.low.column - first_column));
    first_right = smaller(count, larger(left_rim, interior.high.column + run - first_column));
    rim_count = left_rim + count - first_right;
  }

  static ST_FUNCTION int lane() { return threadIdx.x % warp_size; }
  ST_FUNCTION Position at(int column, int row) const {
    return on_axes<Stencil>(column, row, plane);
  }
  ST_FUNCTION int loaded_column() const {
    return interior.nearest({first_column + lane() * run, 0, 0}).column;
  }

  ST_FUNCTION void prefetch(int row) const {
    if (Policy::prefetch == 0 || interior.is_empty()) return;
    const Position first = interior.nearest(at(loaded_column(), row + Policy::prefetch));
    for_each_index<Stencil::input_count>([&](auto index) {
      constexpr int input = decltype(index)::value;
      constexpr int bytes =
          Element<Stencil::inputs[input].type>::bytes * InputLattice<Stencil, input>::elements;
      if (Policy::term_reads(input))
        prefetch_to_l2(row_address(launch.input(input), first.across, first.along) +
                       uint64{uint32(first.column)} * bytes);
    });
  }

  /// Adds the terms of the first `added` rows, and takes away those of the others. `before` still
  /// sees the old sums. No branch parts it from the loads, so they are all in flight meanwhile.
  template <int added, int count, class Before>
  ST_FUNCTION void count_rows(const int (&rows)[count], const Before& before) {
    const Terms<Stencil, Term, Value> terms{launch};
    const auto count_each = [&](Sum& sum, const auto& term_in) {
      ST_UNROLL
      for (int i = 0; i < count; ++i)
        sum += i < added ? Sum(term_in(rows[i])) : 0 - Sum(term_in(rows[i]));
    };
    const auto count_rim = [&](int turn) {
      const int index = smaller(turn * warp_size + lane(), rim_count - 1);
      const int column = first_column + index + (index < left_rim ? 0 : first_right - left_rim);
      count_each(of_rim[turn], [&](int row) { return terms.template at<true>(at(column, row)); });
    };
    const auto count_with = [&](int turns, bool has_interior) {
      before();
      ST_UNROLL
      for (int turn = 0; turn < turns; ++turn) count_rim(turn);
      ST_UNROLL
      for (int i = 0; has_interior && i < run; ++i) {
        count_each(of_column[i], [&](int row) {
          using Cell = RunCell<Stencil, run, Policy::load_bytes, true>;
          return terms.through(Cell{launch, at(loaded_column(), row), i});
        });
      }
    };
    ST_UNROLL
    for (int i = 0; i < added; ++i) prefetch(rows[i]);
    if (rim_count == 0) return count_with(0, true);
    constexpr int turns_of_one_side = (rim_turns + 1) / 2;
    if (first_right > left_rim) {
      count_with(turns_of_one_side, true);
    } else {
      count_with(turns_of_one_side, false);
    }
    ST_UNROLL
    for (int turn = turns_of_one_side; turn < rim_turns && turn * warp_size < rim_count; ++turn)
      count_rim(turn);
  }

  ST_FUNCTION void take_rim() {
    if (rim_count == 0) return;
    char* rim = shared_memory() + threadIdx.x / warp_size * Policy::rim_columns * sizeof(Sum);
    sync_warp();
    ST_UNROLL
    for (int turn = 0; turn < rim_turns; ++turn)
      store_words<sizeof(Sum), Memory::shared>(rim + (turn * warp_size + lane()) * sizeof(Sum),
                                               of_rim + turn);
    sync_warp();
    const int own = lane() * run;
    const int index = own < left_rim ? own : own - first_right + left_rim;
    if ((own >= left_rim && own < first_right) || index >= rim_count) return;
    constexpr int bytes = vector_bytes(run * sizeof(Sum), sizeof(Sum), 16);
    ST_UNROLL
    for (int i = 0; i < run; i += bytes / sizeof(Sum))
      load_words<bytes, Memory::shared>(of_column + i, rim + (index + i) * sizeof(Sum));
  }

  /// Of all the warp's columns in one channel, up to each of this lane's.
  ST_FUNCTION void prefix_sums(int channel, Sum (&sums)[pixels]) const {
    Sum own = 0;
    ST_UNROLL
    for (int i = 0; i < pixels; ++i) sums[i] = own += of_column[i * channels + channel];
    Sum sum = own;
    ST_UNROLL
    for (int distance = 1; distance < warp_size; distance *= 2) {
      const Sum before = from_lane(sum, -distance);
      if (lane() >= distance) sum += before;
    }
    ST_UNROLL
    for (auto& partial : sums) partial += sum - own;
  }

  ST_FUNCTION void fold(Value (&folded)[run]) const {
    ST_UNROLL
    for (int channel = 0; channel < channels; ++channel) {
      Sum sums[pixels];
      prefix_sums(channel, sums);
      const auto up_to = [&](int pixel) {
        const int index = pixel - shift;
        return index < pixels ? sums[index] : from_lane(sums[index % pixels], index / pixels);
      };
      ST_UNROLL
      for (int i = 0; i < pixels; ++i)
        folded[i * channels + channel] = static_cast<Value>(up_to(i + right) - up_to(i + left - 1));
    }
  }
};

template <class Stencil, class Term, class Wide, class Policy>
ST_FUNCTION void running_sum(const Launch<Stencil>& launch) {
  using Sums = RunningSum<Stencil, Term, Wide, Policy>;
  constexpr Reach rows = Stencil::dimensions == 3 ? Wide::box.across : Wide::box.along;
  const Geometry& geometry = launch.geometry;
  const int warp = warp_uniform((blockIdx.x * blockDim.x + threadIdx.x) / warp_size);
  const int first_column = warp * Policy::owning_lanes * Sums::run;
  if (first_column >= geometry.extent.column) return;
  const int first = block_y(geometry) * geometry.strip_length;
  const int end = smaller(first + geometry.strip_length, height_of<Stencil>(geometry));
  const int column = first_column + Sums::lane() * Sums::run, plane = block_z(geometry);

  constexpr int height = rows.last - rows.first + 1, together = Sums::run > 24 ? 2 : 4;
  const int top = first + rows.first;
  Sums sums(launch, first_column, plane);
  ST_ROLLED
  for (int row = top - Policy::prefetch; row < top; ++row) sums.prefetch(row);
  ST_ROLLED
  for (int row = top; row + together <= top + height; row += together) {
    int next[together];
    ST_UNROLL
    for (int i = 0; i < together; ++i) next[i] = row + i;
    sums.template count_rows<together>(next, [] {});
  }
  ST_ROLLED
  for (int row = height / together * together; row < height; ++row)
    sums.template count_rows<1>({top + row}, [] {});

  ST_ROLLED
  for (int row = first; row < end; ++row) {
    typename Wide::Value folded[Sums::run];
    sums.take_rim();
    sums.template count_rows<1>({row + rows.last + 1, row + rows.first},
                                [&] { sums.fold(folded); });
    if (Sums::lane() < Policy::owning_lanes)
      finish_run<Stencil, Policy>(launch, on_axes<Stencil>(column, row, plane), folded);
  }
}

}  // namespace stenciltune::kernel
