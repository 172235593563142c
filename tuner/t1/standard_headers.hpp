#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace stenciltune::core {

/// Stand-ins, by name, for the host's headers that kernels written for nvcc include, and that
/// NVRTC lacks.
const std::map<std::string, std::string>& standard_headers();

/// Whether a header is built on libcu++, which in CUDA 13 refuses older dialects.
bool needs_cpp17(std::string_view header);

/// Where the CUDA toolkit's headers are, if it is installed.
std::vector<Path> toolkit_include_folders();

}  // namespace stenciltune::core
