// Where cells are: what the host passes to a launch, and how a stencil describes its reach.
#pragma once

#include "basics.cuh"

namespace stenciltune::kernel {

/// The names of the axes. A column is one channel of one pixel. A thread walks `along` y in a 2D
/// stencil and z in a 3D one; the remaining axis is `across`.
struct Position {
  int column, across, along;
};

/// The cells of an optional output that a launch has to store.
enum class Wanted { all, all_but_margin, nothing };

struct Image {
  char* data;
  int64 across_pitch, along_pitch, channel_pitch;  // In bytes. The last is of a planar image.
  Position extent;
  Wanted wanted;
};

/// A kernel that has reductions is also launched to clear its tallies, and to add them up. In a
/// part of a grid it hands over a `PartialTotal` for each, in place of the value.
enum class Task { compute, clear, settle, hand_over };

constexpr int partial_words = 8;

/// A float sum's `BinnedTotal`, or else a value in the first word.
struct PartialTotal {
  uint64 words[partial_words];
};

constexpr unsigned blocks_in_part = 65535;

struct Geometry {
  Position extent;  // Of the kernel's grid of cells.
  // A grid past CUDA's limits is launched in parts. These two are small, so that a simple kernel
  // finds all that it needs in one line less of the constant cache.
  uint16 part_y, part_z;
  int strip_length;  // Cells that a streaming thread covers along its walk.
  int step;          // The first one that this launch computes.
  int step_count;
  int fine_size[3];  // In pixels, of an image with twice the grid's scale.
  int plane;         // The channel that is computed, where each has its own launch.
  Task task;
};

/// How the grid lies on an image. A column of the grid covers `elements` of a row. A cell covers
/// `step` pixels on each axis, and of those rows the kernel takes the one at `phase`.
struct Sampling {
  int elements;
  Position step, phase;
};

enum class Reduction { none, sum, min, max };

/// Warps hand a reduction's partial results to one of several tallies, so that few wait for each
/// other.
constexpr int tally_count = 32, tally_words = 112;
constexpr int tallies_bytes = tally_count * tally_words * 8;

/// Offsets from `first` to `last`, both included.
struct Reach {
  int first, last;
};

struct Footprint {
  Reach column, across, along;
};

enum class Border { replicate, reflect, reflect101, wrap, constant, interior };

/// The borders of one axis. `wrap` and `interior` are on both sides or neither.
struct Sides {
  Border low, high;
};

struct Borders {
  Sides column, across, along;
};

ST_CONSTEXPR bool mirrors(Border border) {
  return border == Border::reflect || border == Border::reflect101;
}

/// How far the cell that is `distance` past a mirroring edge lies from the one that it shows.
ST_CONSTEXPR int mirror_shift(Border border, int distance) {
  return 2 * distance - (border == Border::reflect ? 1 : 0);
}

ST_FUNCTION bool is_inside(int index, int count) {
  return static_cast<unsigned>(index) < static_cast<unsigned>(count);
}

ST_FUNCTION bool is_before(Position at, Position end) {
  return at.column < end.column && at.across < end.across && at.along < end.along;
}

/// Takes an index through the side that mirrors, where only one does.
template <Border low, Border high>
ST_FUNCTION int reflected(int index, int count) {
  constexpr Border side = mirrors(low) ? low : high;
  if (!mirrors(side) || (mirrors(low) ? index >= 0 : index < count)) return index;
  if (count == 1 && side == Border::reflect101) return 0;
  return index +
         (mirrors(low) ? mirror_shift(low, -index) : -mirror_shift(high, index - count + 1));
}

/// How an index gets into a border's period. A loop is far less code, and only a tiny image goes
/// round it. But the compiler cannot merge equal loops, as it must where each read maps its own.
enum class Wrapping { by_loop, by_remainder };

/// The index in [0, count) that a border reads for `index`. The constant and interior borders
/// use no such cell, and get the nearest so that a load is still safe.
template <Border low, Border high = low, Wrapping wrapping = Wrapping::by_loop>
ST_FUNCTION int map_index(int index, int count) {
  if constexpr (low == Border::wrap || (mirrors(low) && mirrors(high))) {
    constexpr int unrepeated =
        (low == Border::reflect101 ? 1 : 0) + (high == Border::reflect101 ? 1 : 0);
    const int period = low == Border::wrap ? count
                       : unrepeated < 2    ? 2 * count - unrepeated
                                           : larger(1, 2 * count - 2);
    if constexpr (wrapping == Wrapping::by_remainder) {
      index %= period;
      index += index < 0 ? period : 0;
    } else {
      index += index < 0 ? period : index >= period ? -period : 0;
      ST_ROLLED
      while (!is_inside(index, period)) index += index < 0 ? period : -period;
    }
    return index < count ? index : period - index - (low == Border::reflect ? 1 : 0);
  } else {
    index = reflected<low, high>(index, count);
    index = index > count - 1 ? count - 1 : index;
    return index < 0 ? 0 : index;
  }
}

template <int channels>
ST_FUNCTION int pixel_of(int column) {
  return (column < 0 ? column - channels + 1 : column) / channels;
}

/// Borders move pixels; a column keeps its channel.
template <Border low, Border high, int channels, Wrapping wrapping = Wrapping::by_loop>
ST_FUNCTION int map_column(int column, int count) {
  const int pixel = pixel_of<channels>(column);
  return column + (map_index<low, high, wrapping>(pixel, count / channels) - pixel) * channels;
}

/// Whether the border's value stands in for the cell at `index`, where a pixel is `unit` cells.
template <Border low, Border high, int unit = 1>
ST_FUNCTION bool is_constant(int index, int count) {
  if constexpr (low != Border::constant && high != Border::constant) {
    return false;
  } else if constexpr (low == high) {
    return !is_inside(index, count);
  } else {
    const int pixel = reflected<low, high>(pixel_of<unit>(index), count / unit);
    return low == Border::constant ? pixel < 0 : pixel >= count / unit;
  }
}

/// Whether the cell at `index` is in the margin that an interior border does not compute.
template <Border border, int first, int last>
ST_FUNCTION bool is_margin(int index, int count) {
  return border == Border::interior && (index + first < 0 || index + last >= count);
}

/// The indices are not negative.
ST_FUNCTION char* row_address(const Image& image, int across, int along) {
  return image.data + static_cast<uint32>(across) * image.across_pitch +
         static_cast<uint32>(along) * image.along_pitch;
}

}  // namespace stenciltune::kernel
