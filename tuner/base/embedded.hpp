#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace stenciltune::core {

/// A file of the source tree that is compiled into the library.
struct EmbeddedFile {
  std::string_view path;  ///< From the top of the tree, such as "configs/jacobi.json".
  std::string_view text;  ///< Followed by a NUL.

  std::string_view name() const { return path.substr(path.rfind('/') + 1); }
};

/// Defined by the build, in order of path.
std::span<const EmbeddedFile> all_embedded_files();

/// The files directly in `folder`.
std::vector<EmbeddedFile> embedded_files(std::string_view folder);
std::string_view embedded_text(std::string_view path);

}  // namespace stenciltune::core
