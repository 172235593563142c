#pragma once

#include "stencil/gradient/filters.hpp"
#include "stencil/gradient/workshop.hpp"

namespace stenciltune::core {

/// From this extent on, no read that far past one edge meets the cells that the other edge shows.
inline std::int64_t wide_extent_for(int reach) { return 2 * reach + 2; }

/// The derivative by a cell of `source`, from that by the result of a filter of it, at its scale.
/// A cell that a border shows again also gets the weights of the reads that find it there.
/// It holds for that `extent` of the source, and on an axis that is wide for any wide one.
NodeId transposed(Workshop& shop, const Filter& filter, const ImageSpec& source,
                  const host::Extent& extent, const ImageValue& derivative);

}  // namespace stenciltune::core
