#pragma once

#include <string>
#include <vector>

#include "stencil/model/dense_image.hpp"

namespace stenciltune::core {

/// Evaluates the graphs on the CPU as written, a whole stage at a time. `outputs` come in at their
/// full size, and keep the cells that the stencil does not write.
void run_reference(const Stencil& stencil, const Size& size, int steps,
                   const std::vector<Pixels>& inputs, std::vector<Pixels>& outputs);

}  // namespace stenciltune::core
