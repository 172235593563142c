#pragma once

#include "stencil/gradient/algebra.hpp"
#include "stencil/model/image_spec.hpp"

namespace stenciltune::core {

/// A weighted sum of one image's cells. A weight is a product of nodes that are the same for all
/// cells, with the outermost first, so that it still shows whether the sum is separable.
using Filter = std::map<Offset, std::vector<NodeId>>;

NodeId product_of(const Algebra& algebra, const std::vector<NodeId>& factors);
/// Adds a term to the one that `to` may have for that key.
template <class Map>
void add_term(const Algebra& algebra, Map& to, const typename Map::key_type& key,
              const std::vector<NodeId>& factors) {
  const auto [entry, is_new] = to.try_emplace(key, factors);
  if (!is_new)
    entry->second = {algebra.sum(product_of(algebra, entry->second), product_of(algebra, factors))};
}

/// From this extent on, no read that far past one edge meets the cells that the other edge shows.
inline std::int64_t wide_extent_for(int reach) { return 2 * reach + 2; }

/// What `transposed` needs to find past the edges of a filter's result: 0, unless `source` wraps.
std::array<Sides, 3> borders_of_transpose(const ImageSpec& source);

/// The derivative by a cell of `source`, where `read(offset)` gives that by the filter's result.
/// A cell that a border shows again also gets the weights of the reads that find it there.
/// It holds for that `extent` of the source, and on an axis that is wide for any wide one.
NodeId transposed(const Algebra& algebra, const Filter& filter, const ImageSpec& source,
                  const host::Extent& extent, const std::function<NodeId(Offset)>& read);

}  // namespace stenciltune::core
