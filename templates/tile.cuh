// A thread's tile in registers: a window on each input, and the rows computed from them.
//
// The tile is `Policy::run` columns by `Policy::across` rows, in `slices` slices along the walk.
#pragma once

#include "look_up.cuh"
#include "window.cuh"

namespace stenciltune::kernel {

template <class Level, int output, class Policy, int slices>
struct Results {
  static constexpr int elements = Level::outputs[output].sampling.elements;
  using R = Row<Level::outputs[output].type, Policy::run * elements, 0, 0, Policy::store_bytes>;
  R rows[slices][Policy::across];
  typename R::Word pending[R::run];  // The row being computed, a word for each element.
};

/// What a functor computes in a tile. `Level` is the stencil itself, or one of its fused levels.
template <class Stencil, class Level, class Policy, int slices>
struct Cells {
  template <int output>
  using ResultsOf = Results<Level, output, Policy, slices>;
  /// One cell stands for `Policy::lanes` columns, evenly spaced over the run.
  static constexpr int cells = Policy::run / Policy::lanes;

  PerImage<ResultsOf, Level::output_count> results;
  typename Level::Carry carries[Policy::across][cells];

  /// What the functor sees.
  struct Cell {
    Windows<Stencil, Policy, slices>& windows;
    Cells& tile;
    Position in_tile;
    Place<Stencil> origin;

    ST_FUNCTION Place<Stencil> place(int lane = 0) const {
      Position at{origin.at.column + in_tile.column + lane * cells,
                  origin.at.across + in_tile.across, origin.at.along + in_tile.along};
      // Fused levels compute cells past a periodic edge, which stand for those inside it.
      if constexpr (Policy::fuses) {
        constexpr Borders borders = Stencil::borders;
        at = {map_column<borders.column.low, borders.column.low, Stencil::channels>(
                  at.column, origin.extent.column),
              map_index<borders.across.low>(at.across, origin.extent.across),
              map_index<borders.along.low>(at.along + Level::ahead, origin.extent.along)};
      }
      return {at, origin.extent, origin.step_index};
    }

    template <int input>
    ST_FUNCTION auto& row(int dy, int dz) const {
      const Position offset = on_axes<Stencil>(0, dy, dz);
      const int across = in_tile.across + offset.across, along = in_tile.along + offset.along;
      if constexpr (Policy::fuses) {
        return windows.template at<Level::windows[input]>().row(across, along + Level::ahead);
      } else {
        return windows.template at<input>().row(across, along);
      }
    }
    template <int input, int element = 0>
    ST_FUNCTION auto read(int dx, int dy, int dz, int lane = 0) const {
      const auto& from = row<input>(dy, dz);
      return from.value(index_in(from, lane * cells + dx * Stencil::channels) + element);
    }
    template <int input, int element = 0>
    ST_FUNCTION Pair read_pair(int dx, int dy, int dz) const {
      const auto& from = row<input>(dy, dz);
      return from.pair(index_in(from, dx * Stencil::channels) + element);
    }
    /// Of the first element of the column that is `offset` after this cell's.
    template <class R>
    ST_FUNCTION int index_in(const R& /*row*/, int offset) const {
      return (in_tile.column + offset) * (R::run / Policy::run);
    }

    template <int output, int element = 0, class Value>
    ST_FUNCTION void write(Value value, int lane = 0) const {
      pending<output>(lane)[element] = ResultsOf<output>::R::E::encode(value);
    }
    template <int output, int element = 0>
    ST_FUNCTION void write_pair(Pair pair) const {
      pending<output>(0)[element] = pair.bits;
    }
    template <int output>
    ST_FUNCTION auto* pending(int lane) const {
      return tile.results.template at<output>().pending +
             (in_tile.column + lane * cells) * ResultsOf<output>::elements;
    }
  };

  /// Fills `results` from `first_slice` on, for the tile whose first cell is at `origin`.
  template <int first_slice = 0, class Whole>
  ST_FUNCTION void compute(Windows<Stencil, Policy, slices>& windows, Place<Stencil> origin,
                           const Launch<Whole>& launch) {
    ST_UNROLL
    for (int along = first_slice; along < slices; ++along) {
      ST_UNROLL
      for (int across = 0; across < Policy::across; ++across) {
        ST_UNROLL
        for (int column = 0; column < cells; ++column) {
          Level::compute(Cell{windows, *this, {column, across, along}, origin},
                         carries[across][column], launch);
        }
        finish_row(across, along);
      }
    }
  }

  ST_FUNCTION void finish_row(int across, int along) {
    for_each_index<Level::output_count>([&](auto index) {
      constexpr int output = decltype(index)::value;
      auto& result = results.template at<output>();
      constexpr Written written = Level::outputs[output].written;
      if constexpr (written != Written::singly) {
        result.rows[along][across].pack_pairs(result.pending, written == Written::paired_high);
      } else {
        result.rows[along][across].pack(result.pending);
      }
    });
  }
};

template <class Stencil, class Policy, int slices>
struct Tile {
  Windows<Stencil, Policy, slices> windows;
  Cells<Stencil, Stencil, Policy, slices> cells;

  template <int first_slice = 0, class Whole>
  ST_FUNCTION void compute(const Launch<Whole>& launch, Position at) {
    cells.template compute<first_slice>(windows, {at, launch.geometry.extent, launch.geometry.step},
                                        launch);
  }
};

}  // namespace stenciltune::kernel
