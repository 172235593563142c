#include "stencil/model/window_finder.hpp"

#include <algorithm>
#include <cmath>

#include "stencil/model/ranges.hpp"

namespace stenciltune::core {
namespace {

constexpr int most_term_nodes = 200;

std::vector<Offset> line_of(std::size_t axis, int first, std::size_t count) {
  return cells_of(
      std::array{Stretch{{axis == 0 ? first : 0, axis == 1 ? first : 0, axis == 2 ? first : 0},
                         static_cast<int>(count)}},
      axis);
}

double constant_value(const Node& node) {
  return node.is_real ? node.number : static_cast<double>(node.integer);
}

/// Below these, a thread's registers hold the window, and sharing its partial results is enough.
bool is_wide(const WideWindow& window) {
  const auto box = window.box();
  const int longest = std::max({box.span(0), box.span(1), box.span(2)});
  if (window.fold == Fold::rank) return true;
  if (window.fold == Fold::weighted) return window.cell_count() > 225 || longest > 16;
  return window.cell_count() > 125 || longest > 12;
}

}  // namespace

bool WindowFinder::suits_window(NodeId term) const {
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

bool WindowFinder::is_moved(NodeId term, NodeId moved, std::optional<Offset>& shift,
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

std::pair<NodeId, Offset> WindowFinder::centred(NodeId term) {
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
  return {new_ids.back(), anchor.value_or(Offset{})};
}

bool WindowFinder::reads_one_cell(NodeId term) const {
  const auto part = graph_.part_for({term});
  return boxes_by_image(part).size() == 1 && box_of_reads(part).is_origin();
}

NodeId WindowFinder::insert(WideWindow window, NodeId term, Range range) {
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

/// A box goes an axis at a time, where a border can say what the first axes give outside the image.
/// Running sums take x and y at once, for as many channels and columns as a warp holds.
NodeId WindowFinder::folded(Fold fold, NodeId term, std::span<const Offset> cells) {
  const auto add = [&](std::span<const Offset> part) {
    const std::int64_t times = fold == Fold::sum ? std::ssize(part) : 1;
    return insert(window_over(fold, part), term,
                  range_of(Op::multiply, {graph_[term].range, {times, times}}));
  };
  const auto whole = window_over(fold, cells);
  if (fold == Fold::rank || fold == Fold::weighted || !whole.is_box() || !reads_one_cell(term))
    return add(cells);
  const auto box = whole.box();
  const auto source = boxes_by_image(graph_.part_for({term})).begin()->first;
  const bool runs = fold == Fold::sum && box.span(0) <= most_running_width &&
                    stencil_.image(source).channels <= most_running_channels;
  std::vector<Offset> first;
  for (auto cell : cells) {
    if (cell[2] != box.low[2] || (!runs && cell[1] != box.low[1])) break;
    first.push_back({cell[0], runs ? cell[1] : 0, 0});
  }
  for (std::size_t axis = 0; axis < 3; axis += runs && axis == 0 ? 2 : 1) {
    const auto part = axis == 0 ? first : line_of(axis, box.low[axis], box.span(axis));
    if (part != std::vector<Offset>{{}}) term = add(part);
  }
  return term;
}

std::optional<NodeId> WindowFinder::fold_of(Fold fold, std::span<const NodeId> items) {
  if (!are_many(fold, items.size()) || !suits_window(items[0])) return std::nullopt;
  std::vector<Offset> cells;
  for (const auto item : items) {
    std::optional<Offset> shift;
    int work_left = 4 * most_term_nodes;
    if (!is_moved(items[0], item, shift, work_left) || !shift) return std::nullopt;
    cells.push_back(*shift);
  }
  if (fold == Fold::sum && graph_[items[0]].is_real) fold = Fold::weighted;
  if (fold != Fold::weighted) std::ranges::sort(cells, precedes);
  if (std::ranges::adjacent_find(cells, std::not_fn(precedes)) != cells.end() ||
      !is_wide(window_over(fold, cells)))
    return std::nullopt;
  const auto [term, anchor] = centred(items[0]);
  for (auto& cell : cells) cell = (Box{cell, cell} + Box{anchor, anchor}).low;
  return folded(fold, term, cells);
}

std::optional<NodeId> WindowFinder::weighted(NodeId term, std::vector<Offset> cells,
                                             std::vector<NodeId> weights) {
  const auto is_constant = [&](NodeId id) {
    // An array's initializer cannot spell an infinity.
    return graph_[id].op == Op::constant && std::isfinite(static_cast<float>(graph_[id].number)) &&
           graph_[id].range.within(-(1LL << 53), 1LL << 53);
  };
  const bool are_constant = std::ranges::all_of(weights, is_constant);
  const bool is_real = graph_[term].is_real ||
                       std::ranges::any_of(weights, [&](NodeId id) { return graph_[id].is_real; });
  const auto first = graph_[weights[0]];
  std::size_t kept = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const auto& weight = graph_[weights[i]];
    if (!are_constant && (weight.op != Op::argument || weight.integer != first.integer ||
                          weight.offset[0] != first.offset[0] + static_cast<int>(i)))
      return std::nullopt;
    if (are_constant && constant_value(weight) == 0) continue;
    cells[kept] = cells[i];
    weights[kept++] = weights[i];
  }
  cells.resize(kept);
  weights.resize(kept);
  if (kept == 0) return std::nullopt;
  if (cells == std::vector<Offset>{{}})
    return graph_.apply(Op::fma, {weights[0], term, is_real ? graph_.real(0) : graph_.integer(0)});
  if (!is_real && are_constant && std::ranges::count(weights, weights[0]) == std::ssize(weights))
    return graph_.apply(Op::multiply, {folded(Fold::sum, term, cells), weights[0]});

  auto window = window_over(Fold::weighted, cells);
  Range range;
  for (const auto id : weights) {
    if (are_constant) window.weights.push_back(constant_value(graph_[id]));
    if (!is_real)
      range = range_of(Op::add,
                       {range, range_of(Op::multiply, {graph_[id].range, graph_[term].range})});
  }
  if (!are_constant) {
    window.argument = static_cast<int>(first.integer);
    window.first_element = first.offset[0];
  }
  return insert(std::move(window), is_real ? graph_.as_real(term) : term, range);
}

std::optional<NodeId> WindowFinder::separable(NodeId term,
                                              std::span<const std::vector<NodeId>> weights) {
  const auto is_long = [&](const auto& line) {
    return line.size() > (weights.size() == 3 ? 5 : 16);
  };
  if (std::ranges::none_of(weights, is_long) || !suits_window(term)) return std::nullopt;
  std::optional<NodeId> sum = term;
  for (std::size_t axis = 0; sum && axis < weights.size(); ++axis) {
    const auto count = weights[axis].size();
    sum = weighted(*sum, line_of(axis, -static_cast<int>(count / 2), count), weights[axis]);
  }
  return sum;
}

std::optional<NodeId> WindowFinder::correlation(NodeId term, const std::vector<Offset>& cells,
                                                const std::vector<NodeId>& weights) {
  const auto counts = [&](NodeId id) {
    return graph_[id].op != Op::constant || constant_value(graph_[id]) != 0;
  };
  if (!are_many(Fold::weighted, std::ranges::count_if(weights, counts)) ||
      !is_wide(window_over(Fold::weighted, cells)) || !suits_window(term))
    return std::nullopt;
  return weighted(term, cells, weights);
}

}  // namespace stenciltune::core
