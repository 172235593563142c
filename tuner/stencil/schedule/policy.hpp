#pragma once

#include <compare>

namespace stenciltune::core {

/// A stencil's configuration, typed. docs/parameters.md describes each field. A field's default is
/// what a stored configuration without it means, so it never changes.
struct Policy {
  int block_size_x = 32;
  int block_size_y = 8;
  int block_size_z = 1;
  int tile_size_x = 1;
  int tile_stride_x = 0;
  int split_channels = 0;
  int realign = 0;
  int load_bytes = 1;
  int store_bytes = 1;
  int tile_size_y = 1;
  int tile_size_z = 1;
  int use_registers = 1;
  int use_shmem = 0;
  int two_stages = 0;
  int fused_steps = 1;
  int strip_length = 0;
  int prefetch = 0;
  int queued_tiles = 0;
  int share_queue = 0;
  int share_partials = 0;
  int late_halos = 0;
  int pack_lanes = 0;
  int interleave = 0;
  int use_shuffle = 0;
  int max_registers = 0;
  int start_early = 0;
  int stagger_warps = 0;
  int unrolled_tiles = 1;
  int spread_rows = 0;
  int fused_levels = 1;
  int inline_stages = 0;
  int whole_windows = 0;

  int threads() const { return block_size_x * block_size_y * block_size_z; }
  auto operator<=>(const Policy&) const = default;
};

}  // namespace stenciltune::core
