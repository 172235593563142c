// The rows of one image that a thread holds in registers, for a tile of `slices` slices.
#pragma once

#include "load.cuh"

namespace stenciltune::kernel {

template <class Stencil, class Policy, int input, int slices>
struct Window {
  static constexpr Input info = Stencil::inputs[input];
  static constexpr int source = input % larger(1, Stencil::input_count);
  using L = InputLattice<Stencil, input>;
  using R = Row<info.type, Policy::run * L::elements, larger(0, -info.reads.column.first),
                larger(0, info.reads.column.last),
                info.is_stage ? Policy::store_bytes : Policy::load_bytes,
                Policy::realigns || Policy::shuffles>;
  static constexpr int first_across = info.reads.across.first;
  static constexpr int rows_a_slice = Policy::across + info.reads.across.last - first_across;
  /// How far ahead of a computed slice the newest loaded one is, and how many before it are kept.
  static constexpr int lead = info.reads.along.last;
  static constexpr int history = lead - info.reads.along.first;
  static constexpr int new_rows = slices * rows_a_slice;
  static constexpr bool wants_far_columns =
      Policy::fuses && info.borders.column.low == Border::wrap;

  R rows[history * rows_a_slice + new_rows];

  /// The row at the given offsets from the tile's first.
  ST_FUNCTION R& row(int across, int along) {
    return rows[(along - lead + history) * rows_a_slice + across - first_across];
  }
  ST_FUNCTION R* newest() { return rows + history * rows_a_slice; }

  /// Loads the slices that the tile at `at` needs beyond the history.
  template <class Whole>
  ST_FUNCTION void load(const Launch<Whole>& launch, Position at) {
    const int lane = threadIdx.x % warp_size;
    constexpr bool ends_load = !Policy::fuses;  // Fused levels overlap their warps instead.
    RowLoader<Stencil, input, R, rows_a_slice, slices,
              Policy::realigns && (R::access > R::E::bytes)>{
        newest(),
        launch.input(source),
        {L::extent(launch.geometry, launch.input(source))},
        L::first_of({at.column, at.across + first_across, at.along + lead}),
        !Policy::shuffles || (ends_load && lane == 0),
        !Policy::shuffles || (ends_load && lane == warp_size - 1),
        wants_far_columns}
        .template load<Policy::whole_warps>();
    if constexpr (Policy::shuffles && ends_load) {
      ST_UNROLL
      for (int i = 0; i < new_rows; ++i) newest()[i].shuffle_halos(lane > 0, lane < warp_size - 1);
    }
  }

  /// Loads the history of the tile at `at`.
  ST_FUNCTION void load_history(const Launch<Stencil>& launch, Position at) {
    if constexpr (history > 0) {
      Window<Stencil, Policy, input, history> past;
      past.load(launch, {at.column, at.across, at.along - history});
      ST_UNROLL
      for (int i = 0; i < past.new_rows; ++i) rows[i] = past.newest()[i];
    }
  }

  /// Calls `work` with each row that is read from other columns.
  template <class Work>
  ST_FUNCTION void for_each_halo_row(const Work& work) {
    constexpr Footprint halo = info.halo_reads;
    if constexpr (halo.column.first <= halo.column.last) {
      ST_UNROLL
      for (int along = halo.along.first; along < halo.along.last + slices; ++along) {
        ST_UNROLL
        for (int i = halo.across.first; i < halo.across.last + Policy::across; ++i)
          work(row(i, along));
      }
    }
  }

  /// Asks L2 for the run's rows `Policy::prefetch` slices after those that `load` takes.
  ST_FUNCTION void prefetch(const Launch<Stencil>& launch, Position at, int end_along) const {
    if (source != input) return;  // The input's first window has asked for them.
    const Image& image = launch.input(source);
    const int along = at.along + lead + Policy::prefetch;
    const Position first = L::first_of({at.column, at.across, along});
    const Position last =
        L::first_of({at.column, at.across + Policy::across - 1, along + slices - 1});
    if (along < 0 || along + slices > end_along + lead || at.column < 0 ||
        (Policy::exchanges && at.across < 0) ||
        !is_before(last, L::extent(launch.geometry, image))) {
      return;
    }
    const char* run = row_address(image, first.across, first.along) +
                      static_cast<int64>(first.column) * R::E::bytes;
    ST_UNROLL
    for (int i = 0; i < slices * Policy::across; ++i) {
      prefetch_to_l2(run + i % Policy::across * L::across_step * image.across_pitch +
                     i / Policy::across * L::along_step * image.along_pitch);
    }
  }

  /// Keeps the last slices as the next tile's history.
  ST_FUNCTION void advance() {
    ST_UNROLL
    for (int i = 0; i < history * rows_a_slice; ++i) rows[i] = rows[i + new_rows];
  }
};

template <class Stencil, class Policy, int slices>
struct Windows {
  template <int input>
  using On = Window<Stencil, Policy, input, slices>;
  PerImage<On, Stencil::window_count> all;

  template <int input>
  ST_FUNCTION On<input>& at() {
    return all.template at<input>();
  }

  template <int count = Stencil::window_count, class Work>
  ST_FUNCTION void for_each(const Work& work) {
    for_each_index<count>([&](auto input) { work(at<decltype(input)::value>()); });
  }
};

}  // namespace stenciltune::kernel
