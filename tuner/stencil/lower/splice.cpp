#include "stencil/lower/splice.hpp"

namespace stenciltune::core {

std::vector<NodeId> splice(Graph& into, const Graph& from,
                           const std::function<NodeId(const Node&)>& replace) {
  std::vector<NodeId> new_ids;
  for (NodeId id = 0; id < from.size(); ++id) {
    auto node = from[id];
    for (auto& operand : node.operands) operand = new_ids[operand];
    new_ids.push_back(node.op == Op::read || node.op == Op::table_item
                          ? replace(node)
                          : into.insert(std::move(node)));
  }
  auto results = from.results;
  for (auto& id : results) id = new_ids[id];
  return results;
}

bool converts_in_graph(const Stage& stage, ElementType compute_type) {
  const auto type = stage.image.type;
  return is_real(type) ? type == compute_type : !stage.graph[stage.graph.results.front()].is_real;
}

NodeId converted(Graph& graph, NodeId value, ElementType type) {
  if (is_real(type)) return graph.as_real(value);
  if (graph[value].range.low < lowest(type))
    value = graph.apply(Op::maximum, {value, graph.integer(lowest(type))});
  if (graph[value].range.high > highest(type))
    value = graph.apply(Op::minimum, {value, graph.integer(highest(type))});
  return value;
}

}  // namespace stenciltune::core
