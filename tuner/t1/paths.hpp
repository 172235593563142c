#pragma once

#include <string>

#include "base/files.hpp"

namespace stenciltune::core {

/// The file that a config in `folder` names: beside the config, or else in the two other places
/// where Kernel Tuner looks, the folder above and the working folder.
Path find_file(const std::string& name, const Path& folder);

}  // namespace stenciltune::core
