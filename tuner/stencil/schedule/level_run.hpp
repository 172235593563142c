#pragma once

#include "stencil/model/dense_image.hpp"

namespace stenciltune::core {

/// The whole images that a level's inputs, outputs and looked-up images are parts of.
struct LevelImages {
  std::vector<Pixels*> inputs;
  std::vector<Pixels*> outputs;  ///< That of a reduction gets its terms.
  std::vector<Pixels*> looked_up;
};

/// Evaluates a level that is on its grid, as the templates would, but with no margin.
void run_level(const Stencil& level, const Size& size, int plane, const LevelImages& images);

}  // namespace stenciltune::core
