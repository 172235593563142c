#include "stencil/lower/specialize.hpp"

#include <algorithm>

#include "stencil/model/arithmetic.hpp"
#include "stencil/model/ranges.hpp"

namespace stenciltune::core {
namespace {

/// The lowest bit of an integer, where it is known within a few operations.
std::optional<int> parity_of(const Graph& graph, NodeId id, int depth = 6) {
  const auto& node = graph[id];
  if (node.is_real || depth == 0) return std::nullopt;
  if (node.op == Op::constant) return node.integer & 1;
  const bool adds = node.op == Op::add || node.op == Op::subtract || node.op == Op::bit_xor;
  if (!adds && node.op != Op::multiply) return std::nullopt;
  const auto a = parity_of(graph, node.operands[0], depth - 1);
  const auto b = parity_of(graph, node.operands[1], depth - 1);
  if (!adds && (a == 0 || b == 0)) return 0;
  return a && b ? std::optional(adds ? *a ^ *b : 1) : std::nullopt;
}

NodeId folded(Graph& graph, Node node) {
  const auto& in = node.operands;
  const auto is_constant = [&](NodeId id) {
    return graph[id].op == Op::constant && !graph[id].is_real;
  };
  if (node.op == Op::select && is_constant(in[0])) return in[graph[in[0]].integer != 0 ? 1 : 2];
  const auto is_real = [&](NodeId id) { return graph[id].is_real; };
  if (node.is_real || in.empty() || is_look_up(node.op) || node.op == Op::wide ||
      std::any_of(in.begin(), in.end(), is_real))
    return graph.insert(std::move(node));
  std::vector<Range> ranges(in.size());
  std::transform(in.begin(), in.end(), ranges.begin(), [&](NodeId id) { return graph[id].range; });
  const auto [low, high] = range_of(node.op, ranges);
  node.range = {std::max(node.range.low, low), std::min(node.range.high, high)};
  if (!is_constant(in.back())) return graph.insert(std::move(node));
  const auto last = graph[in.back()].integer;
  if ((node.op == Op::modulo && last == 2) || (node.op == Op::bit_and && last == 1)) {
    if (const auto parity = parity_of(graph, in[0])) return graph.integer(*parity);
  }
  if (!std::all_of(in.begin(), in.end(), is_constant)) return graph.insert(std::move(node));
  std::vector<Scalar> values(*std::max_element(in.begin(), in.end()) + 1);
  for (const auto id : in) values[id].integer = graph[id].integer;
  return graph.integer(computed_value(graph, node, values, ElementType::float64).integer);
}

}  // namespace

std::vector<NodeId> specialize(Graph& into, const Graph& from,
                               const std::function<NodeId(Node)>& replace) {
  std::vector<NodeId> new_ids;
  for (NodeId id = 0; id < from.size(); ++id) {
    auto node = from[id];
    for (auto& operand : node.operands) operand = new_ids[operand];
    const bool is_replaced =
        node.op == Op::read || node.op == Op::coordinate || node.op == Op::table_item;
    new_ids.push_back(is_replaced ? replace(std::move(node)) : folded(into, std::move(node)));
  }
  auto results = from.results;
  for (auto& id : results) id = new_ids[id];
  return results;
}

}  // namespace stenciltune::core
