#include "stencil/retime.hpp"

#include <algorithm>
#include <optional>

namespace stenciltune::core {

Graph retime(const Graph& graph, std::size_t axis) {
  const int lead = box_of_reads(graph).high[axis];
  // How many cells early each node can be computed. Empty where it is the same all along the walk.
  std::vector<std::optional<int>> slack(graph.size());

  const auto delayed = [&](Graph& result, NodeId id, int cells) {
    if (result[id].op == Op::read) {  // The window still holds it.
      auto read = result[id];
      read.offset[axis] -= cells;
      return result.insert(read);
    }
    for (int i = 0; i < cells; ++i) id = result.apply(Op::previous, {id});
    return id;
  };

  return graph.rewritten([&](Graph& result, Node node, NodeId id) {
    if (node.op == Op::read) slack[id] = lead - node.offset[axis];
    if (node.op == Op::coordinate && node.integer == static_cast<std::int64_t>(axis)) slack[id] = 0;
    const auto& operands = graph[id].operands;
    for (const auto operand : operands) {
      if (slack[operand])
        slack[id] = std::min(slack[id].value_or(*slack[operand]), *slack[operand]);
    }
    if (slack[id] && std::count(graph.results.begin(), graph.results.end(), id) > 0) slack[id] = 0;
    if (node.op == Op::read) node.offset[axis] += *slack[id];
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (slack[operands[i]])
        node.operands[i] = delayed(result, node.operands[i], *slack[operands[i]] - *slack[id]);
    }
    return result.insert(std::move(node));
  });
}

}  // namespace stenciltune::core
