#pragma once

#include <cstdint>

namespace stenciltune {

/// An image's extent in pixels. To a 2D stencil, `depth` is a batch of images.
struct Size {
  std::int64_t width = 1;
  std::int64_t height = 1;
  std::int64_t depth = 1;

  friend bool operator==(const Size& a, const Size& b) {
    return a.width == b.width && a.height == b.height && a.depth == b.depth;
  }
};

}  // namespace stenciltune
