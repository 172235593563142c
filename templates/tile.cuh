// A thread's tile in registers: a window on each input, and the rows computed from them.
//
// The tile is `Policy::run` columns by `Policy::across` rows, in `slices` slices along the walk.
#pragma once

#include "load.cuh"

namespace stenciltune::kernel {

template <class Stencil, class Policy, int input, int slices>
struct Window {
  static constexpr Input info = Stencil::inputs[input];
  static constexpr int source = input % Stencil::input_count;
  using R = Row<info.type, Policy::run, larger(0, -info.reads.column.first),
                larger(0, info.reads.column.last), Policy::load_bytes,
                Policy::realigns || Policy::shuffles>;
  static constexpr int first_across = info.reads.across.first;
  static constexpr int rows_a_slice = Policy::across + info.reads.across.last - first_across;
  /// How far ahead of a computed slice the newest loaded one is, and how many before it are kept.
  static constexpr int lead = info.reads.along.last;
  static constexpr int history = lead - info.reads.along.first;
  static constexpr int new_rows = slices * rows_a_slice;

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
    // Fused steps overlap their warps instead.
    constexpr bool ends_load = Policy::fused_steps == 1;
    RowLoader<Stencil, input, R, rows_a_slice, slices,
              Policy::realigns && (R::access > R::E::bytes)>{
        newest(),
        launch.inputs[source],
        {launch.geometry.extent},
        {at.column, at.across + first_across, at.along + lead},
        !Policy::shuffles || (ends_load && lane == 0),
        !Policy::shuffles || (ends_load && lane == warp_size - 1),
        !ends_load && Edges<Stencil>::column == Border::wrap}
        .template load<Policy::whole_warps>();
    if constexpr (Policy::shuffles && ends_load) {
      ST_UNROLL
      for (int i = 0; i < new_rows; ++i) newest()[i].shuffle_halos(lane > 0, lane < warp_size - 1);
    }
  }

  /// Takes halos from the neighbouring lanes just before they are used, so that a star holds none
  /// from one tile to the next.
  ST_FUNCTION void shuffle_halos() {
    constexpr int first = info.halo_slices.first, last = info.halo_slices.last;
    ST_UNROLL
    for (int along = first; along < last + slices; ++along) row(0, along).shuffle_halos(true, true);
  }

  /// Asks L2 for the run's rows `Policy::prefetch` slices after those that `load` takes.
  ST_FUNCTION void prefetch(const Launch<Stencil>& launch, Position at, int end_along) const {
    if (source != input) return;  // The input's first window has asked for them.
    const Position extent = launch.geometry.extent;
    const Image& image = launch.inputs[source];
    const int along = at.along + lead + Policy::prefetch;
    if (along < 0 || along + slices > minimum(end_along + lead, extent.along) ||
        at.across + Policy::across > extent.across || !is_inside(at.column, extent.column)) {
      return;
    }
    const char* run =
        row_address(image, at.across, along) + static_cast<int64>(at.column) * R::E::bytes;
    ST_UNROLL
    for (int i = 0; i < slices * Policy::across; ++i) {
      prefetch_to_l2(run + i % Policy::across * image.across_pitch +
                     i / Policy::across * image.along_pitch);
    }
  }

  /// Keeps the last slices as the next tile's history.
  ST_FUNCTION void advance() {
    ST_UNROLL
    for (int i = 0; i < history * rows_a_slice; ++i) rows[i] = rows[i + new_rows];
  }
};

template <Type type, class Policy, int slices>
struct Results {
  using R = Row<type, Policy::run, 0, 0, Policy::store_bytes>;
  R rows[slices][Policy::across];
  typename R::Word pending[Policy::run];  // The row being computed, a word for each column.
};

template <class Stencil, class Policy, int slices>
struct Tile {
  template <int input>
  using WindowOn = Window<Stencil, Policy, input, slices>;
  template <int output>
  using ResultsOf = Results<Stencil::outputs[output].type, Policy, slices>;
  /// One cell stands for `Policy::lanes` columns, evenly spaced over the run.
  static constexpr int cells = Policy::run / Policy::lanes;

  PerImage<WindowOn, Stencil::window_count> windows;
  PerImage<ResultsOf, Stencil::output_count> results;
  typename Stencil::Carry carries[Policy::across][cells];

  /// What the functor sees.
  struct Cell {
    Tile& tile;
    Position in_tile;
    Place<Stencil> origin;

    ST_FUNCTION Place<Stencil> place(int lane = 0) const {
      using E = Edges<Stencil>;
      Position at{origin.at.column + in_tile.column + lane * cells,
                  origin.at.across + in_tile.across, origin.at.along + in_tile.along};
      // Fused steps compute cells past a periodic edge, which stand for those inside it.
      if (Policy::fused_steps > 1) {
        at.column = E{origin.extent}.mapped_column(at.column);
        at.along = map_index<E::along>(at.along, origin.extent.along);
      }
      return {at, origin.extent, origin.step_index};
    }

    template <int input>
    ST_FUNCTION auto& row(int dy, int dz) const {
      const Position offset = on_axes<Stencil>(0, dy, dz);
      return tile.windows.template at<input>().row(in_tile.across + offset.across,
                                                   in_tile.along + offset.along);
    }
    template <int input>
    ST_FUNCTION auto read(int dx, int dy, int dz, int lane = 0) const {
      return row<input>(dy, dz).value(in_tile.column + lane * cells + dx * Stencil::channels);
    }
    template <int input>
    ST_FUNCTION Pair read_pair(int dx, int dy, int dz) const {
      return row<input>(dy, dz).pair(in_tile.column + dx * Stencil::channels);
    }

    template <int output, class Value>
    ST_FUNCTION void write(Value value, int lane = 0) const {
      tile.results.template at<output>().pending[in_tile.column + lane * cells] =
          ResultsOf<output>::R::E::encode(value);
    }
    template <int output>
    ST_FUNCTION void write_pair(Pair pair) const {
      tile.results.template at<output>().pending[in_tile.column] = pair.bits;
    }
  };

  template <class Work>
  ST_FUNCTION void for_each_window(const Work& work) {
    for_each_index<Stencil::window_count>(
        [&](auto input) { work(windows.template at<decltype(input)::value>()); });
  }

  /// Fills `results` from `first_slice` on, for the tile whose first cell is at `origin`.
  template <int first_slice = 0>
  ST_FUNCTION void compute(Place<Stencil> origin, const typename Stencil::Arguments& arguments) {
    ST_UNROLL
    for (int along = first_slice; along < slices; ++along) {
      ST_UNROLL
      for (int across = 0; across < Policy::across; ++across) {
        ST_UNROLL
        for (int column = 0; column < cells; ++column) {
          Stencil::compute(Cell{*this, {column, across, along}, origin}, carries[across][column],
                           arguments);
        }
        finish_row(across, along);
      }
    }
  }

  ST_FUNCTION void finish_row(int across, int along) {
    for_each_index<Stencil::output_count>([&](auto index) {
      constexpr int output = decltype(index)::value;
      auto& result = results.template at<output>();
      constexpr Written written = Stencil::outputs[output].written;
      if constexpr (written != Written::singly) {
        result.rows[along][across].pack_pairs(result.pending, written == Written::paired_high);
      } else {
        result.rows[along][across].pack(result.pending);
      }
    });
  }
};

}  // namespace stenciltune::kernel
