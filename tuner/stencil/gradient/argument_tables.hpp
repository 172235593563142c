#pragma once

#include "stencil/model/stencil.hpp"

namespace stenciltune::core {

/// The stencil with a further table of the given type for each of these arguments, which it reads
/// in its place. So weights that are learnt can stay on the GPU. An integer is clamped to its
/// range.
Stencil with_argument_tables(Stencil stencil,
                             const std::vector<std::pair<int, ElementType>>& arguments);

}  // namespace stenciltune::core
