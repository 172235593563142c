#include "stencil/lower/row_loops.hpp"

#include <optional>

namespace stenciltune::core {
namespace {

constexpr int shortest_loop = 9;

struct Link {
  NodeId previous;
  NodeId read;
  std::optional<NodeId> weight;
};

std::optional<Link> link_of(const Graph& graph, NodeId id) {
  const auto& node = graph[id];
  const auto& in = node.operands;
  Link link{};
  if (node.op == Op::fma) {
    link = {in[2], in[1], in[0]};
  } else if (node.op == Op::add && !node.is_real && graph[in[0]].op == Op::multiply &&
             graph[in[1]].op != Op::read) {
    link = {in[1], graph[in[0]].operands[1], graph[in[0]].operands[0]};
  } else if (node.op == Op::add || node.op == Op::minimum || node.op == Op::maximum) {
    link = {in[0], in[1], {}};
  } else {
    return std::nullopt;
  }
  if (graph[link.read].op == Op::to_real) link.read = graph[link.read].operands[0];
  if (graph[link.read].op != Op::read) return std::nullopt;
  if (link.weight && graph[*link.weight].op != Op::constant &&
      graph[*link.weight].op != Op::argument)
    return std::nullopt;
  return link;
}

/// Whether `b` is the read or argument element after `a`.
bool is_next(const Node& a, const Node& b) {
  return a.op == b.op && a.integer == b.integer && a.channel == b.channel &&
         b.offset == Offset{a.offset[0] + 1, a.offset[1], a.offset[2]};
}

bool follows(const Graph& graph, const Link& a, const Link& b) {
  if (!is_next(graph[a.read], graph[b.read]) || a.weight.has_value() != b.weight.has_value())
    return false;
  if (!a.weight) return true;
  const auto& first = graph[*a.weight];
  const auto& second = graph[*b.weight];
  return first.op == Op::constant ? second.op == Op::constant : is_next(first, second);
}

}  // namespace

std::map<NodeId, RowLoop> find_row_loops(const Graph& graph) {
  std::map<NodeId, RowLoop> loops;
  std::vector<bool> is_inside_a_loop(graph.size());
  for (NodeId last = graph.size() - 1; last >= 0; --last) {
    auto link = is_inside_a_loop[last] ? std::nullopt : link_of(graph, last);
    RowLoop loop{};
    while (link) {
      loop.start = link->previous;
      loop.first_read = link->read;
      ++loop.count;
      if (link->weight) loop.weights.insert(loop.weights.begin(), *link->weight);
      const auto& previous = graph[link->previous];
      const auto before = link_of(graph, link->previous);
      if (!before || previous.op != graph[last].op || previous.is_real != graph[last].is_real ||
          !follows(graph, *before, *link))
        break;
      is_inside_a_loop[link->previous] = true;
      link = before;
    }
    if (loop.count >= shortest_loop) loops.emplace(last, std::move(loop));
  }
  return loops;
}

Graph with_loops_unrolled(const Graph& graph, const std::map<NodeId, RowLoop>& loops) {
  std::vector<NodeId> new_ids;
  return graph.rewritten([&](Graph& result, Node node, NodeId id) {
    if (!loops.contains(id)) return new_ids.emplace_back(result.insert(std::move(node)));
    const auto& loop = loops.at(id);
    const auto moved = [&](NodeId first, int count) {
      auto leaf = graph[first];
      leaf.offset[0] += count;
      return result.insert(leaf);
    };
    const auto weight = [&](int i) {
      const bool is_constant = graph[loop.weights[0]].op == Op::constant;
      return is_constant ? new_ids[loop.weights[i]] : moved(loop.weights[0], i);
    };
    auto total = new_ids[loop.start];
    for (int i = 0; i < loop.count; ++i) {
      const auto cell = moved(loop.first_read, i);
      total = loop.weights.empty() ? result.apply(node.op, {total, cell})
                                   : result.apply(Op::fma, {weight(i), cell, total});
    }
    return new_ids.emplace_back(total);
  });
}

}  // namespace stenciltune::core
