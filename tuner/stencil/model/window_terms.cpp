#include "stencil/model/window_terms.hpp"

#include <algorithm>

namespace stenciltune::core {
namespace {

constexpr int most_term_nodes = 200;

}  // namespace

bool WindowTerms::suits_window(NodeId term) const {
  const auto part = graph_.part_for({term});
  std::optional<Scale> scale;
  for (NodeId id = 0; id < part.size(); ++id) {
    const auto& node = part[id];
    if (node.op == Op::wide || (node.op == Op::coordinate && !node.is(Coordinate::step)))
      return false;
    if (node.op != Op::read) continue;
    const auto& image = stencil_.image(node.integer);
    if (!image.has_all_axes() || scale.value_or(image.scale) != image.scale) return false;
    scale = image.scale;
  }
  return scale && part.size() <= most_term_nodes;
}

bool WindowTerms::is_moved(NodeId term, NodeId moved, std::optional<Offset>& shift,
                           int& work_left) const {
  const auto& a = graph_[term];
  const auto& b = graph_[moved];
  if (--work_left < 0 || a.op != b.op || a.integer != b.integer || a.channel != b.channel ||
      a.operands.size() != b.operands.size())
    return false;
  if (a.op == Op::read) {
    const Offset own{b.offset[0] - a.offset[0], b.offset[1] - a.offset[1],
                     b.offset[2] - a.offset[2]};
    if (!shift) shift = own;
    return shift == own;
  }
  if (a.operands.empty()) return term == moved;
  for (std::size_t i = 0; i < a.operands.size(); ++i) {
    if (!is_moved(a.operands[i], b.operands[i], shift, work_left)) return false;
  }
  return a.offset == b.offset && a.is_real == b.is_real;
}

NodeId WindowTerms::centred(NodeId term) {
  const auto part = graph_.part_for({term});
  std::optional<Offset> anchor;
  std::vector<NodeId> new_ids;
  for (NodeId id = 0; id < part.size(); ++id) {
    auto node = part[id];
    for (auto& operand : node.operands) operand = new_ids[operand];
    if (node.op == Op::read && !anchor) anchor = node.offset;
    for (std::size_t axis = 0; node.op == Op::read && axis < 3; ++axis)
      node.offset[axis] -= anchor.value_or(Offset{})[axis];
    new_ids.push_back(graph_.insert(std::move(node)));
  }
  return new_ids.back();
}

NodeId WindowTerms::insert(WideWindow window, NodeId term, Range range) {
  auto known = std::ranges::find_if(windows_, [&](const auto& other) { return *other == window; });
  if (known == windows_.end())
    known = windows_.insert(known, std::make_shared<const WideWindow>(std::move(window)));
  const bool is_real = graph_[term].is_real;
  return graph_.insert({.op = Op::wide,
                        .is_real = is_real,
                        .operands = {term},
                        .range = is_real ? Range{} : range,
                        .window = *known});
}

std::optional<Offset> WindowTerms::shift_between(NodeId term, NodeId moved) const {
  std::optional<Offset> shift;
  int work_left = 4 * most_term_nodes;
  return is_moved(term, moved, shift, work_left) ? shift : std::nullopt;
}

std::pair<NodeId, Offset> WindowTerms::centred_window(NodeId id) {
  const auto node = graph_[id];
  if (node.op != Op::wide || node.window->fold == Fold::rank) return {id, {}};
  auto window = *node.window;
  const auto box = window.box();
  Offset shift{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (box.span(axis) == 1) shift[axis] = box.low[axis];
    for (auto& run : window.runs) run.first[axis] -= shift[axis];
  }
  if (window.cell_count() == 1 && window.fold != Fold::weighted) return {node.operands[0], shift};
  return {insert(std::move(window), node.operands[0], node.range), shift};
}

bool WindowTerms::reads_one_cell(NodeId term) const {
  const auto part = graph_.part_for({term});
  return boxes_by_image(part).size() == 1 && box_of_reads(part).is_origin();
}

std::optional<Spread> WindowTerms::spread_of(std::span<const NodeId> items) {
  const bool is_nested = graph_[items[0]].op == Op::wide;
  if (!(is_nested ? reads_one_cell(items[0]) : suits_window(items[0]))) return std::nullopt;
  const auto term = is_nested ? centred_window(items[0]).first : centred(items[0]);
  Spread spread{term, {}};
  for (const auto item : items) {
    std::optional<Offset> shift;
    if (!is_nested) {
      shift = shift_between(term, item);
    } else if (const auto [own, place] = centred_window(item); own == term) {
      shift = place;
    }
    if (!shift) return std::nullopt;
    spread.cells.push_back(*shift);
  }
  return spread;
}

}  // namespace stenciltune::core
