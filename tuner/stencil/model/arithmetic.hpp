#pragma once

#include <span>

#include "base/element.hpp"
#include "stencil/model/graph.hpp"

namespace stenciltune::core {

/// A place in an image: x, y, z.
using Cell = std::array<std::int64_t, 3>;

/// A node's value at one cell. Only the member of the node's kind counts.
struct Scalar {
  std::int64_t integer = 0;
  double real = 0;  ///< Already rounded to the compute type.
};

/// Of a read, a look-up, an argument or a coordinate that has this value.
inline Scalar leaf_value(const Node& node, double value, ElementType compute_type) {
  if (!node.is_real) return {.integer = static_cast<std::int64_t>(value)};
  return {.real = compute_type == ElementType::float64 ? value : static_cast<float>(value)};
}

inline Scalar leaf_value(const Node& /*node*/, Scalar value, ElementType /*compute_type*/) {
  return value;
}

/// Of a constant, or of an operation whose operands are in `values`.
Scalar computed_value(const Graph& graph, const Node& node, std::span<const Scalar> values,
                      ElementType compute_type);

/// Whether its value comes from outside the graph.
inline bool is_leaf(const Node& node) {
  return (node.operands.empty() && node.op != Op::constant) || is_look_up(node.op);
}

/// The index or place that a look-up reads.
inline Cell place_looked_up(const Node& node, std::span<const Scalar> values) {
  Cell place{};
  for (std::size_t i = 0; i < node.operands.size(); ++i)
    place[i] = values[node.operands[i]].integer;
  return place;
}

/// Fills `values` with those of all nodes at one cell, where `leaf(node)` gives the leaves'.
template <class Leaf>
void evaluate_cell(const Graph& graph, ElementType compute_type, const Leaf& leaf,
                   std::span<Scalar> values) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    const auto& node = graph[id];
    values[id] = is_leaf(node) ? leaf_value(node, leaf(node), compute_type)
                               : computed_value(graph, node, values, compute_type);
  }
}

}  // namespace stenciltune::core
