#pragma once

#include "stencil/model/stencil.hpp"

namespace stenciltune::core {

// Outputs that only copy another image. Both functions give an image, or -1, for each output.

/// The input whose buffer the next step can read, in place of an output that copies it.
std::vector<int> inputs_handed_on(const Stencil& program);

/// The stage that can be stored straight into an output, which nothing then has to copy.
std::vector<int> stages_kept_in_outputs(const Stencil& program);

}  // namespace stenciltune::core
