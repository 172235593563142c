#include "stencil/model/graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <set>

#include "base/error.hpp"
#include "base/size.hpp"
#include "stencil/model/ranges.hpp"

namespace stenciltune::core {

Range range_of(Coordinate coordinate) {
  if (coordinate == Coordinate::step) return {0, max_steps};
  if (coordinate == Coordinate::channel) return {0, max_channels - 1};
  return {coordinate >= Coordinate::width ? 1 : 0, max_extent};
}

NodeId Graph::insert(Node node) {
  Key key{node.op,
          node.is_real,
          node.operands,
          node.integer,
          std::bit_cast<std::uint64_t>(node.number),
          node.offset,
          node.channel,
          node.window.get()};
  const auto [entry, is_new] = ids_.try_emplace(std::move(key), size());
  if (is_new) nodes_.push_back(std::move(node));
  return entry->second;
}

NodeId Graph::integer(std::int64_t value) {
  return insert({.op = Op::constant, .integer = value, .range = {value, value}});
}

NodeId Graph::real(double value) {
  return insert({.op = Op::constant, .is_real = true, .number = value});
}

NodeId Graph::coordinate(Coordinate which) {
  return insert(
      {.op = Op::coordinate, .integer = static_cast<int>(which), .range = range_of(which)});
}

NodeId Graph::as_real(NodeId id) {
  if (nodes_[id].is_real) return id;
  if (nodes_[id].op == Op::constant) return real(static_cast<double>(nodes_[id].integer));
  return insert({.op = Op::to_real, .is_real = true, .operands = {id}});
}

NodeId Graph::apply(Op op, std::vector<NodeId> operands) {
  if (op == Op::to_real) return as_real(operands[0]);
  if (op == Op::select && nodes_[operands[0]].is_real) {
    operands[0] = apply(Op::not_equal, {operands[0], integer(0)});
  }
  const bool has_real =
      std::any_of(operands.begin(), operands.end(), [&](NodeId id) { return nodes_[id].is_real; });
  if (has_real && op >= Op::shift_right && op <= Op::bit_xor) {
    refuse("bit operators need integers, not floats");
  }
  if (!has_real && (op == Op::floor || op == Op::round || op == Op::trunc || op == Op::to_integer))
    return operands[0];
  if (op == Op::to_integer)
    return insert({.op = op, .operands = std::move(operands), .range = {INT32_MIN, INT32_MAX}});
  if (!has_real && op == Op::fma) {
    return apply(Op::add, {apply(Op::multiply, {operands[0], operands[1]}), operands[2]});
  }
  const bool on_reals = has_real || op == Op::divide || (op >= Op::sqrt && op <= Op::log) ||
                        (op >= Op::sin && op <= Op::atan2);
  for (std::size_t i = op == Op::select ? 1 : 0; on_reals && i < operands.size(); ++i) {
    operands[i] = as_real(operands[i]);
  }
  Node node{.op = op, .is_real = on_reals && !is_comparison(op), .operands = std::move(operands)};
  if (!node.is_real) {
    std::vector<Range> ranges;
    ranges.reserve(node.operands.size());
    for (const auto id : node.operands) ranges.push_back(nodes_[id].range);
    const bool is_square = op == Op::multiply && node.operands[0] == node.operands[1];
    node.range = is_square ? range_of_square(ranges[0]) : range_of(op, ranges);
  }
  return insert(std::move(node));
}

NodeId Graph::narrowed(NodeId id, Range range) {
  auto& known = nodes_[id].range;
  known = {std::max(known.low, range.low), std::min(known.high, range.high)};
  return id;
}

Graph Graph::rewritten(const std::function<NodeId(Graph&, Node, NodeId)>& rewrite) const {
  Graph result;
  std::vector<NodeId> new_ids;
  for (auto node : nodes_) {
    for (auto& operand : node.operands) operand = new_ids[operand];
    new_ids.push_back(rewrite(result, std::move(node), static_cast<NodeId>(new_ids.size())));
  }
  for (const auto id : results) result.results.push_back(new_ids[id]);
  return result.pruned();
}

Graph Graph::part_for(const std::vector<NodeId>& wanted) const {
  // A map, so that taking a small part of a large graph takes little time.
  std::map<NodeId, NodeId> new_ids;
  for (const auto id : wanted) new_ids[id];
  for (auto next = new_ids.end(); next != new_ids.begin();) {
    for (const auto operand : nodes_[(--next)->first].operands) new_ids[operand];
  }
  Graph result;
  for (auto& [id, new_id] : new_ids) {
    auto node = nodes_[id];
    for (auto& operand : node.operands) operand = new_ids[operand];
    new_id = result.insert(std::move(node));
  }
  for (const auto id : wanted) result.results.push_back(new_ids[id]);
  return result;
}

std::string text_of(const Graph& graph) {
  std::string text;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const auto& node = graph[id];
    text += fmt::format("\n{} {} {} {:x} {} {} {}", static_cast<int>(node.op), node.is_real,
                        node.integer, std::bit_cast<std::uint64_t>(node.number), node.offset[0],
                        node.offset[1], node.offset[2]);
    if (node.op == Op::argument) text += fmt::format(" {}..{}", node.range.low, node.range.high);
    if (node.channel != own_channel) text += fmt::format(" [{}]", node.channel);
    if (node.window) text += node.window->text();
    for (const auto operand : node.operands) text += fmt::format(" {}", operand);
  }
  return text;
}

std::int64_t bulk_of(const Graph& graph, ElementType compute_type) {
  std::int64_t nodes = graph.size();
  std::set<std::vector<NodeId>> lists;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].op == Op::median && lists.insert(graph[id].operands).second)
      nodes += std::ssize(graph[id].operands) *
               (graph[id].is_real && compute_type == ElementType::float64 ? 30 : 20);
  }
  return nodes;
}

std::optional<NodeId> find_wide_window(const Graph& graph) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].op == Op::wide) return id;
  }
  return std::nullopt;
}

std::map<int, Box> boxes_by_image(const Graph& graph) {
  std::map<int, Box> boxes;
  std::vector<std::optional<Box>> evaluated_at(graph.size());
  for (const auto id : graph.results) evaluated_at[id] = Box{};
  for (NodeId id = graph.size(); id-- > 0;) {
    const auto& node = graph[id];
    auto cells = evaluated_at[id].value_or(Box{});
    if (node.window) cells = cells + node.window->box();
    for (const auto operand : node.operands)
      evaluated_at[operand] = hull(evaluated_at[operand], cells);
    if (node.op != Op::read) continue;
    cells = cells + Box{node.offset, node.offset};
    auto& box = boxes.try_emplace(static_cast<int>(node.integer), cells).first->second;
    box = hull(box, cells);
  }
  return boxes;
}

std::optional<Box> box_of(const Graph& graph, const std::function<bool(const Node&)>& counts) {
  std::optional<Box> box;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const auto& node = graph[id];
    if (node.op == Op::read && counts(node)) box = hull(box, {node.offset, node.offset});
  }
  return box;
}

Box box_of_reads(const Graph& graph, int input) {
  return box_of(graph, [&](const Node& read) { return input < 0 || read.integer == input; })
      .value_or(Box{});
}

}  // namespace stenciltune::core
