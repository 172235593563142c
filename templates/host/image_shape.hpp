// How large each of a job's images is, and how it lies in memory.
#pragma once

#include <array>
#include <cstdint>

namespace stenciltune::host {

using int64 = std::int64_t;
using uint64 = std::uint64_t;

/// In x, y and z.
using Extent = std::array<int64, 3>;
/// On each axis, the power of two that the job's extent is multiplied by.
using Scale = std::array<int, 3>;

inline constexpr int64 max_table_length = int64{1} << 28;

struct ImageShape {
  int element_bytes = 0;
  int channels = 1;
  bool is_planar = false;
  Scale scale = {};
  /// Those along which it varies. A table and a reduction have none, but a length of their own.
  std::array<bool, 3> axes = {true, true, true};

  int interleaved_channels() const { return is_planar ? 1 : channels; }
  int planes() const { return is_planar ? channels : 1; }
  int pixel_bytes() const { return element_bytes * interleaved_channels(); }
  bool is_flat() const { return !axes[0] && !axes[1] && !axes[2]; }
};

/// Where an image is: an address, and the bytes to the next row, plane and planar channel. Rows and
/// planes are those of its `stored_extent`.
struct ImagePlace {
  uint64 address = 0;
  int64 row_pitch = 0;
  int64 plane_pitch = 0;
  int64 channel_pitch = 0;
  int64 length = 0;  ///< Of a table.
};

inline int64 count_of(int64 items, int64 each) { return (items + each - 1) / each; }

inline Extent scaled(Extent size, const Scale& scale) {
  for (int axis = 0; axis < 3; ++axis) {
    const int power = scale[axis];
    size[axis] = power >= 0 ? size[axis] << power : ((size[axis] - 1) >> -power) + 1;
  }
  return size;
}

/// It is 1 on the axes that the image does not have.
inline Extent extent_of(const ImageShape& shape, const Extent& job) {
  auto extent = scaled(job, shape.scale);
  for (int axis = 0; axis < 3; ++axis) extent[axis] = shape.axes[axis] ? extent[axis] : 1;
  return extent;
}

/// With the axes that it has moved to the front.
inline Extent stored_extent(const ImageShape& shape, const Extent& job) {
  const auto extent = scaled(job, shape.scale);
  Extent stored{1, 1, 1};
  for (int axis = 0, next = 0; axis < 3; ++axis) {
    if (shape.axes[axis]) stored[next++] = extent[axis];
  }
  return stored;
}

/// An image whose planes and channels follow each other with no gap.
inline ImagePlace place_with_pitch(uint64 address, int64 row_pitch, const Extent& stored) {
  return {address, row_pitch, row_pitch * stored[1], row_pitch * stored[1] * stored[2]};
}

/// An image of ours, whose rows are aligned for any access.
inline ImagePlace aligned_place(uint64 address, const ImageShape& shape, const Extent& job) {
  const auto stored = stored_extent(shape, job);
  return place_with_pitch(address, count_of(stored[0] * shape.pixel_bytes(), 16) * 16, stored);
}

/// What it takes, as an allocation would.
inline uint64 aligned_bytes(const ImageShape& shape, const Extent& job) {
  return count_of(aligned_place(0, shape, job).channel_pitch * shape.planes(), 256) * 256;
}

}  // namespace stenciltune::host
