#pragma once

#include "stencil/lower/levels.hpp"

namespace stenciltune::core {

/// Moves the term of a level's wide window into a graph of its own. The window is then a leaf.
Level with_term_apart(Level level);

/// That term, as a stencil with one output.
Stencil stencil_of_term(const Stencil& level);

}  // namespace stenciltune::core
