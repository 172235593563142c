#include "stencil/lower/retime.hpp"

#include <algorithm>
#include <optional>

namespace stenciltune::core {
namespace {

/// How many cells early a node is computed. Empty where it is the same all along the walk.
using Slack = std::optional<int>;

Slack smaller(Slack a, Slack b) { return a && b ? std::min(a, b) : (a ? a : b); }

/// Integer sums and extremes take three operands an instruction, but only if they are computed
/// together. Where they join a few slices, it is better to carry the slices' parts and join late.
bool joins_late(const Graph& graph, const Node& node, bool spans_slices) {
  if (node.op == Op::minimum || node.op == Op::maximum) return spans_slices;
  if (node.is_real) return false;
  if (node.op == Op::multiply) return graph[node.operands[1]].op == Op::constant;
  return spans_slices && (node.op == Op::add || node.op == Op::subtract || node.op == Op::bit_xor);
}

std::vector<Slack> slack_of(const Graph& graph, std::size_t axis, bool may_join_late) {
  constexpr int most_slices_to_join_late = 7;
  const auto box = box_of_reads(graph);
  std::vector<Slack> slack(graph.size());
  std::vector<int> oldest(graph.size());  // The slack of the node's first slice.
  for (NodeId id = 0; id < graph.size(); ++id) {
    const auto& node = graph[id];
    if (node.op == Op::read) slack[id] = oldest[id] = box.high[axis] - node.offset[axis];
    if (node.op == Op::coordinate && node.integer == static_cast<std::int64_t>(axis)) slack[id] = 0;
    for (const auto operand : node.operands) {
      slack[id] = smaller(slack[id], slack[operand]);
      oldest[id] = std::max(oldest[id], oldest[operand]);
    }
  }

  const bool is_shallow =
      may_join_late && box.high[axis] - box.low[axis] < most_slices_to_join_late;
  std::vector<Slack> needed(graph.size());  // By the node's first user.
  std::vector<bool> is_result(graph.size());
  for (const auto id : graph.results) {
    is_result[id] = true;
    needed[id] = 0;
  }
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (!slack[id]) continue;
    // A result can also be a term of another, which may need it before it is stored.
    const bool waits =
        is_result[id] || (is_shallow && joins_late(graph, graph[id], oldest[id] > *slack[id]));
    if (waits && needed[id]) slack[id] = std::min(slack[id], needed[id]);
    for (const auto operand : graph[id].operands)
      needed[operand] = std::max(needed[operand], slack[id]);
  }
  return slack;
}

NodeId delayed(Graph& graph, NodeId id, int cells, std::size_t axis) {
  if (graph[id].op == Op::read) {  // The window still holds it.
    auto read = graph[id];
    read.offset[axis] -= cells;
    return graph.insert(read);
  }
  for (int i = 0; i < cells; ++i) id = graph.apply(Op::previous, {id});
  return id;
}

}  // namespace

Graph retime(const Graph& graph, std::size_t axis, bool may_join_late) {
  const auto slack = slack_of(graph, axis, may_join_late);
  auto retimed = graph.rewritten([&](Graph& result, Node node, NodeId id) {
    if (node.op == Op::read) node.offset[axis] += *slack[id];
    const auto& operands = graph[id].operands;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (slack[operands[i]])
        node.operands[i] =
            delayed(result, node.operands[i], *slack[operands[i]] - *slack[id], axis);
    }
    return result.insert(std::move(node));
  });
  for (std::size_t i = 0; i < graph.results.size(); ++i)
    retimed.results[i] =
        delayed(retimed, retimed.results[i], slack[graph.results[i]].value_or(0), axis);
  return retimed.pruned();
}

}  // namespace stenciltune::core
