#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"
#include "config/field.hpp"

namespace stenciltune::core {

struct CompilerOptions {
  std::vector<std::string> words;  ///< For NVRTC, without the two below.
  std::vector<Path> include_folders;
  std::vector<std::string> first_headers;  ///< Included before the source.
};

/// A section's `CompilerOptions`, which may be written for nvcc. Those that concern only the host's
/// compiler or the target are dropped. Paths are relative to `folder`.
CompilerOptions read_compiler_options(const Field& section, const Path& folder);

}  // namespace stenciltune::core
