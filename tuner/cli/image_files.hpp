#pragma once

#include "image/array.hpp"
#include "stencil/model/image_spec.hpp"
#include "stencil/model/stencil.hpp"

namespace stenciltune::cli {

/// The file for each of `names`, from `NAME=FILE` words. `NAME=` may be left out where there is
/// one name. `flag` is for errors.
std::vector<core::Path> files_for(const std::vector<std::string>& names,
                                  const std::vector<std::string>& given, const std::string& flag);

/// How an array's axes are read.
struct Layout {
  Size size;
  int channels = 1;
  bool has_channel_axis = false;
  std::size_t rank = 2;  ///< Its axes, but for that of the channels.
};

/// Of a file for `image`. `channels` is what the config or the user has said, if anything. A
/// picture for a planar image is rearranged.
Layout fit_to(const core::ImageSpec& image, core::Array& array, const core::Path& file,
              int dimensions, std::optional<int> channels);

/// An array with no bytes yet, for an output of that stored size. Where it can, it has the axes of
/// `like`.
core::Array array_for(const core::ImageSpec& output, const Size& size, const Layout& like,
                      const core::Path& file);
/// Gives it its bytes.
void fill(core::Array& array, const core::ImageSpec& output, std::string pixels);

}  // namespace stenciltune::cli
