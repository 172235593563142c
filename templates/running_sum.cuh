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

  static constexpr int constant = -1;

  const Launch<Stencil>& launch;
  int column, plane;
  Sum of_column[run] = {};
  /// Where the policy names an input whose `Edges` hold for the whole term: the column that each of
  /// this lane's shows, and the term where that is `constant`.
  int shown[run] = {};
  Value outside = 0;

  ST_FUNCTION Terms<Stencil, Term, Value> terms() const { return {launch}; }

  ST_FUNCTION void map_columns() {
    if constexpr (Policy::edges_of >= 0) {
      const Edges<Stencil, Policy::edges_of> edges{launch.geometry.extent};
      ST_UNROLL
      for (int i = 0; i < run; ++i) {
        const Position at = moved(summed_at(0), {i, 0, 0});
        shown[i] =
            pinned(edges.column_is_constant(at.column) ? constant : edges.mapped_column(at.column));
        if (edges.column_is_constant(at.column)) outside = terms().template at<true>(at);
      }
    }
  }

  ST_FUNCTION Value term_at_edge(Position first, int index) const {
    if constexpr (Policy::edges_of < 0) {
      return terms().template at<true>(moved(first, {index, 0, 0}));
    } else {
      constexpr Sides sides = Stencil::inputs[Policy::edges_of].borders.column;
      constexpr bool may_be_constant =
          sides.low == Border::constant || sides.high == Border::constant;
      if (may_be_constant && shown[index] == constant) return outside;
      first.column = shown[index];
      return terms().through(RunCell<Stencil, 1, 1, true>{launch, first, 0});
    }
  }

  ST_FUNCTION Position summed_at(int row) const {
    return on_axes<Stencil>(column + shift * channels, row, plane + Wide::Runs::at(0).z);
  }

  ST_FUNCTION void prefetch(int row) const {
    if (Policy::prefetch == 0) return;
    const Position at = summed_at(row + Policy::prefetch);
    if (!Interior<Term, run>(launch.geometry.extent).has(at)) return;
    for_each_index<Stencil::input_count>([&](auto index) {
      constexpr int input = decltype(index)::value;
      constexpr int bytes =
          Element<Stencil::inputs[input].type>::bytes * InputLattice<Stencil, input>::elements;
      if (Policy::term_reads(input))
        prefetch_to_l2(row_address(launch.input(input), at.across, at.along) +
                       uint64{uint32(at.column)} * bytes);
    });
  }

  /// Adds the terms of the first `added` rows, and takes away those of the others.
  template <int added, int count>
  ST_FUNCTION void count_rows(const int (&rows)[count]) {
    ST_UNROLL
    for (const int row : rows) prefetch(row);
    const auto count_each = [&](const auto& term) {
      ST_UNROLL
      for (int i = 0; i < run; ++i) {
        ST_UNROLL
        for (int r = 0; r < count; ++r) {
          const Sum value = term(summed_at(rows[r]), i);
          of_column[i] += r < added ? value : 0 - value;
        }
      }
    };
    if (Interior<Term, run>(launch.geometry.extent).has_column(summed_at(0).column)) {
      count_each([&](Position first, int i) {
        return terms().through(RunCell<Stencil, run, Policy::load_bytes, true>{launch, first, i});
      });
    } else {
      count_each([&](Position first, int i) { return term_at_edge(first, i); });
    }
  }

  /// Of all the warp's columns in one channel, up to each of this lane's.
  ST_FUNCTION void prefix_sums(int channel, Sum (&sums)[pixels]) const {
    Sum own = 0;
    ST_UNROLL
    for (int i = 0; i < pixels; ++i) own += of_column[i * channels + channel];
    Sum sum = own;
    ST_UNROLL
    for (int distance = 1; distance < warp_size; distance *= 2) {
      const Sum before = from_lane(sum, -distance);
      if (threadIdx.x % warp_size >= distance) sum += before;
    }
    sum -= own;
    ST_UNROLL
    for (int i = 0; i < pixels; ++i) sums[i] = sum += of_column[i * channels + channel];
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
  const int lane = threadIdx.x % warp_size;
  const int warp = warp_uniform((blockIdx.x * blockDim.x + threadIdx.x) / warp_size);
  const int first_column = warp * Policy::owning_lanes * Sums::run;
  if (first_column >= geometry.extent.column) return;
  const int first = block_y(geometry) * geometry.strip_length;
  const int end = smaller(first + geometry.strip_length, height_of<Stencil>(geometry));

  Sums sums{launch, first_column + lane * Sums::run, block_z(geometry)};
  // A lane that is further out than this serves no cell, and stays clear of the slow path.
  const bool counts =
      sums.column + Sums::shift * Sums::channels < geometry.extent.column + Wide::box.column.last;
  sums.map_columns();
  // They start as the sums of the row above the strip.
  const int top = first + rows.first - 1, bottom = first + rows.last - 1;
  ST_ROLLED
  for (int row = top - Policy::prefetch; row < top; ++row) sums.prefetch(row);
  ST_ROLLED
  for (int row = top; counts && row < bottom; row += 2) sums.template count_rows<2>({row, row + 1});
  if (counts && (rows.last - rows.first) % 2 == 0) sums.template count_rows<1>({bottom});
  ST_ROLLED
  for (int row = first; row < end; ++row) {
    if (counts) sums.template count_rows<1>({row + rows.last, row + rows.first - 1});
    typename Wide::Value folded[Sums::run];
    sums.fold(folded);
    if (lane < Policy::owning_lanes)
      finish_run<Stencil, Policy>(launch, on_axes<Stencil>(sums.column, row, sums.plane), folded);
  }
}

}  // namespace stenciltune::kernel
