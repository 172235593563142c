// A block copies its part of each input to shared memory, borders resolved, and its threads fill
// their windows from there.
#pragma once

#include "register_tile.cuh"
#include "shared_layout.cuh"

namespace stenciltune::kernel {

/// One input's part of shared memory.
template <class Stencil, class Policy, int input>
struct SharedTile {
  using W = Window<Stencil, Policy, input, Stencil::warm_up + Policy::along>;
  using R = typename W::R;
  static constexpr int element_bytes = R::E::bytes;
  static constexpr int per_access = R::access / element_bytes;
  static constexpr TileLayout layout =
      tile_layout({Policy::block_columns * Policy::repeats * R::run,
                   Policy::block_across* Policy::across, Policy::block_along* Policy::along},
                  W::info.reads, Stencil::warm_up, element_bytes, R::access);
  static constexpr int before = layout.before, columns = layout.columns;
  static constexpr int rows_a_slice = layout.rows_a_slice, slices = layout.slices;
  static constexpr int bytes = layout.bytes;
  template <int other>
  using Part = SharedTile<Stencil, Policy, other>;

  static ST_CONSTEXPR int offset() { return total_bytes<Part, input>(); }

  static ST_FUNCTION char* address(int column, int across, int along) {
    return shared_memory() + offset() +
           ((along * rows_a_slice + across) * columns + column) * element_bytes;
  }

  /// `corner` is the block's first cell.
  static ST_FUNCTION void fill(const Launch<Stencil>& launch, Position corner) {
    using Chunk = Row<W::info.type, per_access, 0, 0, R::access>;
    constexpr int chunks = columns / per_access;
    constexpr int threads = Policy::block_columns * Policy::block_across * Policy::block_along;
    ST_ROLLED
    for (int item = thread_in_block(); item < slices * rows_a_slice * chunks; item += threads) {
      const Position in_tile{item % chunks * per_access, item / chunks % rows_a_slice,
                             item / chunks / rows_a_slice};
      char* to = address(in_tile.column, in_tile.across, in_tile.along);
      Chunk chunk;
      const Position from{corner.column - before + in_tile.column,
                          corner.across + W::first_across + in_tile.across,
                          corner.along - Stencil::warm_up + W::lead + in_tile.along};
      const RowLoader<Stencil, input, Chunk, 1, 1> loader{
          &chunk, launch.input(input), {launch.geometry.extent}, from, true, true};
      if (loader.rows_are_inside(0) && loader.span_is_inside(0)) {
        copy_to_shared<R::access>(to, row_address(loader.image, from.across, from.along) +
                                          static_cast<int64>(from.column) * element_bytes);
      } else {
        loader.load_at_edge();
        store_words<R::access, Memory::shared>(to, chunk.words);
      }
    }
  }

  /// `at` is the thread's first cell, counted from the block's.
  static ST_FUNCTION void read(W& window, Position at) {
    for_each_access<R>([&](auto width, int word) {
      ST_UNROLL
      for (int i = 0; i < W::new_rows; ++i) {
        load_words<decltype(width)::value, Memory::shared>(
            window.newest()[i].words + word,
            address(before + at.column + R::column_of(word), at.across + i % W::rows_a_slice,
                    at.along + i / W::rows_a_slice));
      }
    });
  }
};

template <class Stencil, class Policy, int input, int slices>
ST_FUNCTION void read_shared(Window<Stencil, Policy, input, slices>& window, Position at) {
  SharedTile<Stencil, Policy, input>::read(window, at);
}

template <class Stencil, class Policy>
ST_FUNCTION void shared_tile(const Launch<Stencil>& launch, Totals<Stencil, 1>& totals) {
  using Last = SharedTile<Stencil, Policy, Stencil::input_count - 1>;
  static_assert(Last::offset() + Last::bytes <= Policy::shared_bytes);
  const Position thread = on_axes<Stencil>(threadIdx.x, threadIdx.y, threadIdx.z);
  const Strip first = strip_of_this_thread<Stencil, Policy>(launch.geometry);
  const Position corner{first.column - thread.column * Policy::run,
                        first.across - thread.across * Policy::across,
                        first.along.first - thread.along * Policy::along};
  for_each_index<Stencil::input_count>([&](auto input) {
    SharedTile<Stencil, Policy, decltype(input)::value>::fill(launch, corner);
  });
  finish_shared_copies();

  ST_UNROLL
  for (int repeat = 0; repeat < Policy::repeats; ++repeat) {
    const Strip strip = strip_of_this_thread<Stencil, Policy>(launch.geometry, repeat);
    if (strip.is_idle) return;
    const Position in_block{strip.column - corner.column, strip.across - corner.across,
                            strip.along.first - corner.along};
    compute_one_tile<Stencil, Policy>(
        launch, totals, strip, [&](auto& window, Position) { read_shared(window, in_block); });
  }
}

}  // namespace stenciltune::kernel
