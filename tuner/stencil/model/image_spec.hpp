#pragma once

#include <array>
#include <optional>
#include <string>

#include "base/element.hpp"
#include "base/size.hpp"
#include "templates/geometry.cuh"
#include "templates/host/image_shape.hpp"

namespace stenciltune::core {

using host::Scale;
using kernel::Border;
using kernel::Reduction;
using kernel::Sides;
Border parse_border(std::string_view name);
std::string to_string(Border border);
/// One name, or "low/high".
std::string to_string(Sides sides);

inline host::Extent extent_of(const Size& size) { return {size.width, size.height, size.depth}; }
inline Size to_size(const host::Extent& extent) { return {extent[0], extent[1], extent[2]}; }

/// How a kernel's grid of cells lies on one of its images. A stencil as it is read has the default.
struct Sampling {
  int elements = 1;                     ///< Of a row, that a column of the grid covers.
  std::array<int, 3> step = {1, 1, 1};  ///< Pixels that a cell covers.
  std::array<int, 3> phase = {};        ///< Which of their rows and planes it takes.
  int plane = 0;                        ///< Of a planar image: a channel, or `own_channel`.

  bool is_strided() const { return step[0] > 1; }
  bool operator==(const Sampling&) const = default;
};

/// An input, a table, a stage, an output or a reduction.
struct ImageSpec {
  std::string name;
  ElementType type;
  std::optional<int> feeds = {};  ///< Of an output: an input's index.
  /// What a read finds past the edges in x, y and z.
  std::array<Sides, 3> borders = {};
  double border_value = 0;
  int channels = 1;
  bool has_own_channels = false;  ///< If not, it has the stencil's.
  bool is_planar = false;
  Scale scale = {};
  std::array<bool, 3> axes = {true, true, true};
  std::int64_t table_length = 0;
  Reduction reduction = Reduction::none;
  int result_count = 1;  ///< In its graph: one for all channels, or one for each.
  Sampling sampling = {};
  bool is_optional = false;  ///< Of a lowered output: some passes do without it.

  bool is_table() const { return table_length > 0; }
  bool is_reduction() const { return reduction != Reduction::none; }
  bool has_all_axes() const { return axes[0] && axes[1] && axes[2]; }
  /// As its user holds it, so that a reduction is flat.
  host::ImageShape shape() const;
  /// Of that array: its axes alone, with x first. A reduction has a value for each step.
  Size stored_size(const Size& job, int steps) const;
  std::uint64_t stored_bytes(const Size& job, int steps) const;
  /// What a thread's run holds of it for each column.
  int column_bytes() const { return size_of(type) * sampling.elements; }

  bool has_border(std::size_t axis, Border border) const {
    return borders[axis].low == border || borders[axis].high == border;
  }
  bool has_constant_border() const;
  /// Its borders as text, which is equal where they are.
  std::string borders_text() const;
  /// Such as "xz".
  std::string axes_text() const;
};

// For messages.

/// Such as "the table 'curve'".
std::string title_of(const ImageSpec& image, bool is_input);
/// What follows "must be 4x3".
std::string why_this_size(const ImageSpec& image, const Size& job, int steps);

}  // namespace stenciltune::core
