#pragma once

#include "stencil/model/graph.hpp"

namespace stenciltune::core {

/// Replaces each median with a network of minima and maxima. With `sort_slices`, a window's cells
/// are first sorted within each slice along `axis`, which neighbouring cells can then share.
Graph expand_medians(const Graph& graph, bool sort_slices, std::size_t axis);

/// Whether that merges sorted slices which later cells need too. They must then be computed early.
bool merges_halves(const Graph& graph);

}  // namespace stenciltune::core
