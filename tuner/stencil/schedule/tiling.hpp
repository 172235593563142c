#pragma once

#include "stencil/schedule/group.hpp"

namespace stenciltune::core {

inline constexpr int warp_size = 32;

/// A policy on the templates' axes, where a column is one channel of one pixel.
struct Tiling {
  int run;      ///< Adjacent columns a thread.
  int repeats;  ///< Runs a thread, a block apart.
  int lanes;    ///< Columns that one call of the functor computes.
  int across;
  int along;
  int block_across;
  int block_along;
  int lanes_before = 0;  ///< At the start of a warp, that compute only for their neighbours.
  int lanes_after = 0;
  int rows_before = 0;  ///< Likewise, across a block.
  int rows_after = 0;
  /// Whether those are right, and so are owned, where they lie at an edge of the image.
  bool keeps_edge_lanes = false;
  bool keeps_edge_rows = false;

  int owning_lanes() const { return warp_size - lanes_before - lanes_after; }
  int owned_rows() const { return block_across * across - rows_before - rows_after; }
  /// What the warps of a row, and the blocks across, own beyond that between them.
  int edge_lanes() const { return keeps_edge_lanes ? lanes_before + lanes_after : 0; }
  int edge_rows() const { return keeps_edge_rows ? rows_before + rows_after : 0; }
  bool exchanges_rows() const { return rows_before + rows_after > 0; }
};

Tiling tiling_of(const Group& group, const Policy& policy);
/// Whether they exchange rows or share a queue, so that a kernel serves one shape of block.
bool warps_work_together(const Group& group, const Policy& policy);

/// A box of offsets on the templates' axes, in an image that has `elements` for each column.
kernel::Footprint on_template_axes(const Stencil& stencil, const Box& box, int elements = 1);

/// The width of an image's accesses: what is wanted, if that divides a run.
int access_bytes(const ImageSpec& image, int run, int wanted);

std::int64_t shared_bytes_of(const Group& group, const Policy& policy);
/// The part of those through which warps exchange rows.
std::int64_t exchange_bytes_of(const Group& group, const Policy& policy);

}  // namespace stenciltune::core
