#include "base/size.hpp"

#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace stenciltune::core {

Size parse_size(std::string_view text) {
  const auto parts = split(replace_all(lower_case(text), "×", "x"), 'x');
  std::array<std::int64_t, 3> extents{1, 1, 1};
  for (std::size_t axis = 0; axis < parts.size(); ++axis) {
    const auto extent = parse_integer(parts[axis]);
    if (!extent || axis >= extents.size()) {
      refuse("{} is not a size; write WxH or WxHxD, as in 1920x1080", quote(text));
    }
    extents[axis] = *extent;
  }
  const Size size{extents[0], extents[1], extents[2]};
  check_size(size);
  return size;
}

void check_size(const Size& size) {
  for (const auto extent : {size.width, size.height, size.depth}) {
    if (extent < 1 || extent > max_extent) {
      refuse("size {}: each extent must be from 1 to {}", to_string(size), max_extent);
    }
  }
  if (size.width * size.height > max_cells / size.depth) {
    refuse("size {} is past the limit of 2^40 cells", to_string(size));
  }
}

std::string to_string(const Size& size) {
  return size.depth == 1 ? fmt::format("{}x{}", size.width, size.height)
                         : fmt::format("{}x{}x{}", size.width, size.height, size.depth);
}

}  // namespace stenciltune::core
