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

using Weights = std::map<Offset, NodeId>;

/// Sums that give the filter when each is applied to the one before. No two share an axis.
std::vector<Weights> factorized(const Algebra& algebra, Filter filter);

/// What a transpose most often needs to find past the edges of a filter's result: 0, unless
/// `source` wraps.
std::array<Sides, 3> borders_of_transpose(const ImageSpec& source);

}  // namespace stenciltune::core
