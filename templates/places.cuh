// Where a thread's cells are: in the grid, in each image, and past its edges.
#pragma once

#include "stencil.cuh"

namespace stenciltune::kernel {

/// The names `x y z width height depth step channel`, for the cell at `at`.
template <class Stencil>
struct Place {
  static constexpr bool is_3d = Stencil::dimensions == 3;
  Position at, extent;
  int step_index;

  ST_FUNCTION int step() const { return step_index; }
  ST_FUNCTION int channel() const { return static_cast<uint32>(at.column) % Stencil::channels; }
  ST_FUNCTION int x() const { return at.column / Stencil::channels; }
  ST_FUNCTION int y() const { return is_3d ? at.across : at.along; }
  ST_FUNCTION int z() const { return is_3d ? at.along : at.across; }
  ST_FUNCTION int width() const { return extent.column / Stencil::channels; }
  ST_FUNCTION int height() const { return is_3d ? extent.across : extent.along; }
  ST_FUNCTION int depth() const { return is_3d ? extent.along : extent.across; }
};

/// An offset or index given as x, y and z, on the templates' axes.
template <class Stencil>
ST_FUNCTION Position on_axes(int column, int y, int z) {
  return Stencil::dimensions == 3 ? Position{column, y, z} : Position{column, z, y};
}

template <class Stencil, int input>
struct OfInput {
  static constexpr Sampling sampling = Stencil::inputs[input].sampling;
  static constexpr Borders borders = Stencil::inputs[input].borders;
};
template <class Stencil, int output>
struct OfOutput {
  static constexpr Sampling sampling = Stencil::outputs[output].sampling;
};

/// Takes places in the grid to places in one of the kernel's images.
template <class Stencil, class Of>
struct Lattice {
  static constexpr int elements = Of::sampling.elements;
  static constexpr int channels = Stencil::channels * elements / Of::sampling.step.column;
  static constexpr int across_step = Of::sampling.step.across, along_step = Of::sampling.step.along;
  static constexpr int across_phase = Of::sampling.phase.across;
  static constexpr int along_phase = Of::sampling.phase.along;
  /// If so, the last cell of an axis can reach past the image.
  static constexpr bool is_strided = Of::sampling.step.column > 1;

  static ST_FUNCTION Position first_of(Position cell) {
    return {cell.column * elements, cell.across * across_step + across_phase,
            cell.along * along_step + along_phase};
  }
  static ST_FUNCTION Position extent(const Geometry& geometry, const Image& image) {
    const Position grid = geometry.extent;
    return is_strided ? image.extent : Position{grid.column * elements, grid.across, grid.along};
  }
};
template <class Stencil, int input>
using InputLattice = Lattice<Stencil, OfInput<Stencil, input>>;
template <class Stencil, int output>
using OutputLattice = Lattice<Stencil, OfOutput<Stencil, output>>;

/// `Of::borders`, applied to an image of the given extent whose pixels have `channels` columns.
template <class Of, int channels, Wrapping wrapping = Wrapping::by_loop>
struct ImageEdges {
  static constexpr Sides column = Of::borders.column;
  static constexpr Sides across = Of::borders.across;
  static constexpr Sides along = Of::borders.along;
  Position extent;

  ST_FUNCTION int mapped_column(int index) const {
    return map_column<column.low, column.high, channels, wrapping>(index, extent.column);
  }
  ST_FUNCTION const char* mapped_row(const Image& image, int a, int s) const {
    return row_address(image, map_index<across.low, across.high, wrapping>(a, extent.across),
                       map_index<along.low, along.high, wrapping>(s, extent.along));
  }
  ST_FUNCTION bool column_is_constant(int index) const {
    return is_constant<column.low, column.high, channels>(index, extent.column);
  }
  ST_FUNCTION bool row_is_constant(int a, int s) const {
    return is_constant<across.low, across.high>(a, extent.across) ||
           is_constant<along.low, along.high>(s, extent.along);
  }

  /// The element at `at`, or what the border shows there.
  template <Type type>
  ST_FUNCTION auto load(const Image& image, Position at, uint64 border_bits) const {
    using E = Element<type>;
    typename E::Word word;
    load_words<E::bytes>(&word, mapped_row(image, at.across, at.along) +
                                    static_cast<int64>(mapped_column(at.column)) * E::bytes);
    if (column_is_constant(at.column) || row_is_constant(at.across, at.along)) word = border_bits;
    return word;
  }
};

template <class Stencil, int input, Wrapping wrapping = Wrapping::by_loop>
using Edges = ImageEdges<OfInput<Stencil, input>, InputLattice<Stencil, input>::channels, wrapping>;

/// The cells that an interior border leaves out, where each has `elements` columns.
template <class Stencil, int elements = 1, bool applies = true>
struct Margin {
  static constexpr Borders borders = Stencil::borders;
  static constexpr Footprint reach = Stencil::footprint;
  Position extent;

  ST_FUNCTION bool has_column(int index) const {
    return applies && is_margin<borders.column.low, reach.column.first * elements,
                                reach.column.last * elements>(index, extent.column);
  }
  ST_FUNCTION bool has_row(int a, int s) const {
    return applies &&
           (is_margin<borders.across.low, reach.across.first, reach.across.last>(a,
                                                                                 extent.across) ||
            is_margin<borders.along.low, reach.along.first, reach.along.last>(s, extent.along));
  }
};

/// This thread's index in its block, where each 32 in a row are a warp.
ST_FUNCTION int thread_in_block() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

/// This thread's index in the whole grid.
template <class Stencil>
ST_FUNCTION Position thread_in_grid(const Geometry& geometry) {
  return on_axes<Stencil>(
      blockIdx.x * blockDim.x + threadIdx.x,
      (geometry.part_y * blocks_in_part + blockIdx.y) * blockDim.y + threadIdx.y,
      (geometry.part_z * blocks_in_part + blockIdx.z) * blockDim.z + threadIdx.z);
}

/// The first column of this thread's `repeat`th run, where its runs are a block apart.
template <class Policy>
ST_FUNCTION int strided_column(int repeat) {
  return ((blockIdx.x * Policy::repeats + repeat) * blockDim.x + threadIdx.x) * Policy::run;
}

/// A cell in an interior border's margin takes the value of the input that its output feeds.
/// False if the cell stays unwritten.
template <class Stencil, int output, class Word>
ST_FUNCTION bool load_margin_cell(const Launch<Stencil>& launch, Position at, Word& word) {
  constexpr Output info = Stencil::outputs[output];
  if (launch.template wanted<output>() != Wanted::all) return false;
  if constexpr (info.feeds >= 0) {
    constexpr int bytes = Element<info.type>::bytes;
    load_words<bytes>(&word, row_address(launch.input(info.feeds), at.across, at.along) +
                                 static_cast<int64>(at.column) * bytes);
  }
  return info.feeds >= 0;
}

}  // namespace stenciltune::kernel
