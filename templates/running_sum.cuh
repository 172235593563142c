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

  const Launch<Stencil>& launch;
  int column, plane;
  Sum of_column[run] = {};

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

  template <bool enters>
  ST_FUNCTION void count_row(int row) {
    Value terms[run];
    prefetch(row);
    Terms<Stencil, Term, Value>{launch}.template of_run<Policy::load_bytes>(summed_at(row), terms);
    ST_UNROLL
    for (int i = 0; i < run; ++i) of_column[i] += enters ? Sum(terms[i]) : 0 - Sum(terms[i]);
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
  ST_ROLLED
  for (int row = -Policy::prefetch; row < 0; ++row) sums.prefetch(first + rows.first + row);
  ST_ROLLED
  for (int row = first + rows.first - rows.last; row < end; ++row) {
    if (counts) {
      sums.template count_row<true>(row + rows.last);
      if (row > first) sums.template count_row<false>(row + rows.first - 1);
    }
    if (row < first) continue;
    typename Wide::Value folded[Sums::run];
    sums.fold(folded);
    if (lane < Policy::owning_lanes)
      finish_run<Stencil, Policy>(launch, on_axes<Stencil>(sums.column, row, sums.plane), folded);
  }
}

}  // namespace stenciltune::kernel
