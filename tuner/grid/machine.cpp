#include "grid/machine.hpp"

#include <bit>
#include <cstring>

namespace stenciltune::core {
namespace {

ImagePlace first_pixel(const host::ImageShape& shape, PlacedCells cells) {
  const host::Extent pitches{shape.pixel_bytes(), cells.image.row_pitch, cells.image.plane_pitch};
  const auto pixel = host::scaled(cells.at, shape.scale);
  for (std::size_t axis = 0, stored = 0; axis < 3; ++axis)
    cells.image.address += shape.axes[axis] ? pixel[axis] * pitches[stored++] : 0;
  return cells.image;
}

}  // namespace

BoxCopy box_copy(const host::ImageShape& shape, const host::Extent& cells, const PlacedCells& to,
                 const PlacedCells& from) {
  auto extent = host::stored_extent(shape, cells);
  extent[0] *= shape.pixel_bytes();
  return {first_pixel(shape, to), first_pixel(shape, from), extent, shape.planes()};
}

ImagePlace dense_place(const void* first, const host::ImageShape& shape,
                       const host::Extent& cells) {
  const auto stored = host::stored_extent(shape, cells);
  return host::place_with_pitch(std::bit_cast<std::uint64_t>(first),
                                stored[0] * shape.pixel_bytes(), stored);
}

void copy_on_host(const BoxCopy& box) {
  for (int channel = 0; channel < box.channels; ++channel) {
    for (std::int64_t plane = 0; plane < box.extent[2]; ++plane) {
      for (std::int64_t row = 0; row < box.extent[1]; ++row) {
        const auto at = [&](const ImagePlace& place) {
          return std::bit_cast<char*>(place.address + channel * place.channel_pitch +
                                      plane * place.plane_pitch + row * place.row_pitch);
        };
        std::memcpy(at(box.to), at(box.from), box.extent[0]);
      }
    }
  }
}

}  // namespace stenciltune::core
