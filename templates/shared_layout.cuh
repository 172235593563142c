// Where rows lie in shared memory. The host sizes a launch by these, and kernels address by them.
#pragma once

#include "geometry.cuh"

namespace stenciltune::kernel {

ST_CONSTEXPR int64 whole_vectors(int64 bytes) { return (bytes + 15) / 16 * 16; }

/// A block's copy of one input.
struct TileLayout {
  int before;  // Columns of halo, up to a whole access.
  int columns, rows_a_slice, slices;
  int64 bytes;
};

/// `cells` are those that the block computes, and `access` is in bytes.
ST_CONSTEXPR TileLayout tile_layout(Position cells, Footprint reads, int warm_up, int element_bytes,
                                    int access) {
  const int before = round_up(larger(0, -reads.column.first), access / element_bytes);
  const int after = round_up(larger(0, reads.column.last), access / element_bytes);
  const int columns = before + cells.column + after;
  const int rows_a_slice = cells.across + reads.across.last - reads.across.first;
  const int slices = warm_up + cells.along;
  return {before, columns, rows_a_slice, slices,
          whole_vectors(int64{slices} * rows_a_slice * columns * element_bytes)};
}

/// One input's part of a tile that a warp has queued, where a thread computes `cells`. Fused levels
/// take their halos from other lanes.
ST_CONSTEXPR TileLayout queue_layout(Position cells, Footprint reads, bool fuses, int element_bytes,
                                     int access) {
  if (fuses) reads.column = {0, 0};
  return tile_layout({32 * cells.column, cells.across, cells.along}, reads, 0, element_bytes,
                     access);
}

/// How many of a thread's `rows` the warps beside it read.
ST_CONSTEXPR int rim_rows(int rows, Reach reads) { return smaller(rows, reads.last - reads.first); }

/// Those rows of one image, for a whole block and one tile.
ST_CONSTEXPR int64 exchange_bytes(Position cells, int element_bytes) {
  return whole_vectors(int64{cells.along} * cells.across * cells.column * element_bytes);
}

}  // namespace stenciltune::kernel
