#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace stenciltune::core {

/// Stand-ins, by name, for the host's headers that kernels written for nvcc include, and that
/// NVRTC lacks.
const std::map<std::string, std::string>& standard_headers();

/// Where the CUDA toolkit's headers are, if it is installed.
std::vector<Path> toolkit_include_folders();

}  // namespace stenciltune::core
