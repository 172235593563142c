// How a wide window describes its cells.
#pragma once

#include "basics.cuh"

namespace stenciltune::kernel {

/// How a window makes one value of its cells. The numbers are part of a stencil's identity.
enum class Fold {
  sum,       // Of integers, so in any order
  weighted,  // A chain of multiply-adds, in the order of its runs
  minimum,
  maximum,
  rank,
};

/// Cells that follow each other along the window's axis. The offsets are in pixels.
struct CellRun {
  int x, y, z, length;
};

/// A part of a window, whose terms fit into shared memory together: some runs, and the corner of a
/// box around them.
struct Slab {
  int first_run, end_run;
  int column, row, plane;
};

/// The columns of a tile that a thread loads or stores at a time.
constexpr int tile_run = 4;

/// A histogram has a bin for each value of so many bits of a key.
constexpr int digit_bits = 8;

ST_CONSTEXPR int counts_a_word(int cells) { return cells < 1 << 8 ? 4 : (cells < 1 << 16 ? 2 : 1); }

ST_CONSTEXPR int histogram_words(int cells, int key_bits) {
  return larger(1, (1 << smaller(key_bits, digit_bits)) / counts_a_word(cells));
}

ST_CONSTEXPR int round_down(int value, int multiple) {
  return value - (value % multiple + multiple) % multiple;
}

}  // namespace stenciltune::kernel
