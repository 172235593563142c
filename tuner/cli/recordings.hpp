#pragma once

#include "recording/recording.hpp"

namespace stenciltune::cli {

/// Reads a recording at the size that `--size` gives it, and says so if it is cut short.
core::Recording read_given_recording(const std::string& file,
                                     const std::optional<std::string>& size);

}  // namespace stenciltune::cli
