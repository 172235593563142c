#pragma once

#include "stencil/gradient/filters.hpp"
#include "stencil/model/stencil.hpp"

namespace stenciltune::core {

/// The same bits as a wide window, with its term written out at each cell.
NodeId written_out(Graph& graph, const Node& wide, const Stencil& stencil);

/// What a wide sum applies to its term.
Filter filter_of(Graph& graph, const Node& wide, const Stencil& stencil);

/// A wide window that applies these constant weights to `term`.
NodeId wide_sum(Graph& graph, NodeId term, const Weights& weights);

/// Such as "max() of 81 cells".
std::string title_of(const WideWindow& window);

}  // namespace stenciltune::core
