// A wide window of any shape, as runs. A block puts the terms of a tile into shared memory, a slab
// of the window at a time, and each thread folds the runs for `cells` cells along the window's
// axis. The totals then go through shared memory too, so that stores are wide whatever that axis
// is.
//
// A tile's rows lie along y, or along z if the window does. Where the policy `packs`, a word holds
// a cell of this tile and one of the tile below.
#pragma once

#include "run_folds.cuh"
#include "wide_results.cuh"

namespace stenciltune::kernel {

template <class Stencil, class Term, class Wide, class Policy>
struct WideTile {
  using Value = typename Wide::Value;
  using Held = typename Choose<Policy::packs, Pair, Folded<Wide>>::Result;
  using Word = Unsigned<Held>;
  using Run = Vector<Word, tile_run * sizeof(Word)>;
  static constexpr int cells = Policy::cells, layers = Policy::packs ? 2 : 1;
  static constexpr int threads = Policy::block_columns * Policy::block_rows;
  static constexpr int columns = Policy::block_columns * (Wide::axis == 0 ? cells : 1);
  static constexpr int rows = Policy::block_rows * (Wide::axis == 0 ? 1 : cells);
  static constexpr int pitch = Policy::pitch, loaded_runs = pitch / tile_run * Policy::loaded_rows;
  static constexpr int channels = Stencil::channels, stride = Wide::axis == 0 ? channels : pitch;

  const Launch<Stencil>& launch;

  static ST_FUNCTION Position on_tile_axes(int column, int row, int plane) {
    return Wide::axis == 2 ? on_axes<Stencil>(column, plane, row)
                           : on_axes<Stencil>(column, row, plane);
  }

  ST_FUNCTION Position corner() const {
    const int y = block_y(launch.geometry), z = block_z(launch.geometry);
    return on_tile_axes(blockIdx.x * columns, (Wide::axis == 2 ? z : y) * layers * rows,
                        Wide::axis == 2 ? y : z);
  }

  static ST_FUNCTION char* address(int word) { return shared_memory() + word * sizeof(Word); }

  /// Where this thread's first cell is in the tile. An odd count of cells spreads a warp's over the
  /// banks.
  static ST_FUNCTION int first_word() {
    const int column = threadIdx.x, row = Wide::axis == 2 ? threadIdx.z : threadIdx.y;
    if (Wide::axis != 0) return row * cells * pitch + column;
    return row * pitch + column / channels * channels * cells + column % channels;
  }

  /// `load(first, terms)` gives the terms of a run.
  template <class Load>
  static ST_FUNCTION Run run_at(Position first, const Load& load) {
    Value terms[layers][tile_run];
    ST_UNROLL
    for (int i = 0; i < layers; ++i) load(moved(first, on_tile_axes(0, i * rows, 0)), terms[i]);
    Run run;
    ST_UNROLL
    for (int i = 0; i < tile_run; ++i) {
      if constexpr (Policy::packs) {
        run.words[i] = pick_bytes(terms[0][i], terms[1][i], 0x5410);
      } else {
        run.words[i] = bits_as<Word>(terms[0][i]);
      }
    }
    return run;
  }

  static ST_FUNCTION void put(int index, const Run& run) {
    ST_UNROLL
    for (int i = 0; i < tile_run; i += 16 / sizeof(Word))
      store_words<16, Memory::shared>(address(index * tile_run + i), run.words + i);
  }

  static ST_FUNCTION Position place_of(Position origin, uint32 index) {
    constexpr uint32 a_row = pitch / tile_run;
    return moved(origin, on_tile_axes(index % a_row * tile_run, index / a_row, 0));
  }

  /// With no branch, so that many loads are in flight. A run at an edge gets a wrong one's terms.
  ST_FUNCTION void load_interior(Position origin, const Interior<Term, tile_run>& interior) const {
    constexpr int turns = (loaded_runs + threads - 1) / threads;
    constexpr int batches = (turns + 7) / 8, batch = (turns + batches - 1) / batches;
    const auto load = [&](Position first, Value(&terms)[tile_run]) {
      Terms<Stencil, Term, Value>{launch}.template of_inner_run<Policy::load_bytes, false>(
          interior.nearest(first), terms);
    };
    ST_ROLLED
    for (int turn = 0; turn < turns; turn += batch) {
      const int first = turn * threads + thread();
      Run runs[batch];
      ST_UNROLL
      for (int i = 0; i < batch; ++i)
        runs[i] = run_at(place_of(origin, smaller(first + i * threads, loaded_runs - 1)), load);
      ST_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (first + i * threads < loaded_runs) put(first + i * threads, runs[i]);
      }
    }
  }

  ST_FUNCTION void load(Position origin) const {
    constexpr Footprint box = Wide::box;
    const Position extent = launch.geometry.extent;
    const Interior<Term, tile_run> interior(extent);
    if (!interior.is_empty()) load_interior(origin, interior);
    const auto is_right = [&](Position first) {
      return interior.has(first) &&
             interior.has(moved(first, on_tile_axes(0, (layers - 1) * rows, 0)));
    };
    if (is_right(origin) && is_right(place_of(origin, loaded_runs - 1))) return;
    const Position end = moved(extent, {box.column.last, box.across.last, box.along.last});
    ST_ROLLED
    for (int index = thread(); index < loaded_runs; index += threads) {
      const Position place = place_of(origin, index);
      if (is_right(place) || !is_before(place, end)) continue;
      put(index, run_at(place, [&](Position first, Value(&terms)[tile_run]) {
            Terms<Stencil, Term, Value>{launch}.template of_run<Policy::load_bytes>(first, terms);
          }));
    }
  }

  ST_FUNCTION void fold_slab(const Slab& slab, Held (&totals)[cells], int& cells_done) const {
    ST_ROLLED
    for (int index = slab.first_run; index < slab.end_run; ++index) {
      const CellRun run = Policy::Runs::at(index);
      const char* first = address(first_word() + run.x * channels - slab.column +
                                  ((Wide::axis == 2 ? run.z : run.y) - slab.row) * pitch);
      const auto term = [&](int i) {
        Word word;
        load_words<sizeof word, Memory::shared>(&word, first + i * (stride * int{sizeof word}));
        return bits_as<Held>(word);
      };
      fold_run<Wide::fold>(totals, run.length, term,
                           [&](int i) { return Wide::weight(launch, cells_done + i); });
      cells_done += run.length;
    }
  }

  /// Calls `finish(first, folded)` for each of this thread's runs of totals.
  template <class Finish>
  static ST_FUNCTION void each_result(Position origin, const Finish& finish) {
    constexpr uint32 a_row = columns / tile_run;
    ST_ROLLED
    for (uint32 index = thread(); index < a_row * rows; index += threads) {
      const int row = index / a_row, column = (index - row * a_row) * tile_run;
      Run run;
      ST_UNROLL
      for (int i = 0; i < tile_run; i += 16 / sizeof(Word))
        load_words<16, Memory::shared>(run.words + i, address(row * pitch + column + i));
      ST_UNROLL
      for (int layer = 0; layer < layers; ++layer) {
        Value folded[tile_run];
        ST_UNROLL
        for (int i = 0; i < tile_run; ++i) {
          if constexpr (Policy::packs) {
            folded[i] = unsigned_lane({run.words[i]}, layer);
          } else {
            folded[i] = bits_as<Value>(run.words[i]);
          }
        }
        finish(moved(origin, on_tile_axes(column, row + layer * rows, 0)), folded);
      }
    }
  }

  ST_FUNCTION void finish(const Held (&totals)[cells]) const {
    ST_UNROLL
    for (int i = 0; i < cells; ++i) {
      const Word word = bits_as<Word>(totals[i]);
      store_words<sizeof word, Memory::shared>(address(first_word() + i * stride), &word);
    }
    __syncthreads();
    const Position own = corner();
    const Position origin{pinned(own.column), pinned(own.across), pinned(own.along)};
    const auto interior = interior_of_results<Stencil, tile_run>(launch.geometry.extent);
    if (interior.has(origin) &&
        interior.has(moved(origin, on_tile_axes(columns - tile_run, layers * rows - 1, 0)))) {
      each_result(origin, [&](Position first, const Value(&folded)[tile_run]) {
        finish_inner_run<Stencil, Policy>(launch, first, folded);
      });
    } else {
      each_result(origin, [&](Position first, const Value(&folded)[tile_run]) {
        finish_run<Stencil, Policy>(launch, first, folded);
      });
    }
  }

  static ST_FUNCTION int thread() {
    const int index =
        (Wide::axis == 2 ? threadIdx.z : threadIdx.y) * Policy::block_columns + threadIdx.x;
    ST_ASSUME(index >= 0 && index < threads);
    return index;
  }
};

template <class Stencil, class Term, class Wide, class Policy>
ST_FUNCTION void wide_tile(const Launch<Stencil>& launch) {
  using Tile = WideTile<Stencil, Term, Wide, Policy>;
  const Tile tile{launch};
  typename Tile::Held totals[Tile::cells];
  ST_UNROLL
  for (auto& total : totals) total = Folding<Wide::fold, typename Tile::Held>::start();
  int cells_done = 0;
  ST_ROLLED
  for (int index = 0; index < Policy::slab_count; ++index) {
    const Slab slab = Policy::slab(index);
    tile.load(moved(tile.corner(), Tile::on_tile_axes(slab.column, slab.row, slab.plane)));
    __syncthreads();
    tile.fold_slab(slab, totals, cells_done);
    __syncthreads();
  }
  tile.finish(totals);
}

}  // namespace stenciltune::kernel
