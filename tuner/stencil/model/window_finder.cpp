#include "stencil/model/window_finder.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "stencil/model/ranges.hpp"

namespace stenciltune::core {
namespace {

std::vector<Offset> line_of(std::size_t axis, int first, std::size_t count) {
  return cells_of(
      std::array{Stretch{{axis == 0 ? first : 0, axis == 1 ? first : 0, axis == 2 ? first : 0},
                         static_cast<int>(count)}},
      axis);
}

double constant_value(const Node& node) {
  return node.is_real ? node.number : static_cast<double>(node.integer);
}

bool are_distinct(std::vector<Offset> cells) {
  if (!std::ranges::is_sorted(cells, precedes)) std::ranges::sort(cells, precedes);
  return std::ranges::adjacent_find(cells) == cells.end();
}

void sort_by_cell(std::vector<Offset>& cells, std::vector<NodeId>& weights) {
  std::map<Offset, NodeId> by_cell;
  for (std::size_t i = 0; i < cells.size(); ++i) by_cell[cells[i]] = weights[i];
  std::ranges::sort(cells, precedes);
  for (std::size_t i = 0; i < cells.size(); ++i) weights[i] = by_cell[cells[i]];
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

/// A box goes an axis at a time, where a border can say what the first axes give outside the image.
/// Running sums take x and y at once, for as many channels and columns as a warp holds.
NodeId WindowFinder::folded(Fold fold, NodeId term, std::span<const Offset> cells) {
  const auto add = [&](std::span<const Offset> part) {
    const std::int64_t times = fold == Fold::sum ? std::ssize(part) : 1;
    return terms_.insert(window_over(fold, part), term,
                         range_of(Op::multiply, {graph_[term].range, {times, times}}));
  };
  const auto whole = window_over(fold, cells);
  if (fold == Fold::rank || fold == Fold::weighted || whole.runs.size() == 1 || !whole.is_box() ||
      !terms_.reads_one_cell(term))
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
  if (!are_many(fold, items.size())) return std::nullopt;
  if (const auto whole = fold_of_one_term(fold, items)) return whole;
  if (fold == Fold::sum) {
    if (const auto whole = sum_of_products(items)) return whole;
    if (std::ranges::any_of(items, [&](NodeId id) { return graph_[id].is_real; }))
      return std::nullopt;
  }
  return fold == Fold::rank ? std::nullopt : fold_in_parts(fold, items);
}

std::optional<NodeId> WindowFinder::fold_of_one_term(Fold fold, std::span<const NodeId> items) {
  auto spread = terms_.spread_of(items);
  if (!spread) return std::nullopt;
  auto& [term, cells] = *spread;
  if (fold == Fold::sum && graph_[term].is_real) fold = Fold::weighted;
  if (fold != Fold::weighted) std::ranges::sort(cells, precedes);
  if (fold == Fold::minimum || fold == Fold::maximum)
    cells.erase(std::unique(cells.begin(), cells.end()), cells.end());
  const bool is_nested = graph_[term].op == Op::wide;
  if (!are_distinct(cells) || (is_nested ? fold == Fold::rank : !is_wide(window_over(fold, cells))))
    return std::nullopt;
  return folded(fold, term, cells);
}

std::optional<NodeId> WindowFinder::sum_of_products(std::span<const NodeId> items) {
  std::vector<NodeId> weights;
  std::vector<NodeId> terms;
  for (const auto item : items) {
    if (graph_[item].op != Op::multiply) return std::nullopt;
    const auto factors = graph_[item].operands;
    const auto unconverted = [&](NodeId id) {
      return graph_[id].op == Op::to_real ? graph_[id].operands[0] : id;
    };
    const auto first = graph_[unconverted(factors[0])].op;
    const std::size_t side = first == Op::constant || first == Op::argument ? 0 : 1;
    weights.push_back(unconverted(factors[side]));
    terms.push_back(factors[1 - side]);
  }
  auto spread = terms_.spread_of(terms);
  if (!spread || !are_distinct(spread->cells) ||
      (graph_[spread->term].op != Op::wide && !is_wide(window_over(Fold::weighted, spread->cells))))
    return std::nullopt;
  const bool is_real = graph_[spread->term].is_real;
  if (!is_real && graph_[weights[0]].op == Op::constant) sort_by_cell(spread->cells, weights);
  return weighted(spread->term, std::move(spread->cells), std::move(weights), is_real);
}

std::optional<NodeId> WindowFinder::fold_in_parts(Fold fold, std::span<const NodeId> items) {
  constexpr std::size_t most_windows = 8;
  std::vector<NodeId> rest(items.begin(), items.end());
  std::vector<NodeId> parts;
  while (parts.size() < most_windows && are_many(fold, rest.size())) {
    const auto model = rest[rest.size() / 2];
    const auto like = std::ranges::stable_partition(
        rest, [&](NodeId id) { return !terms_.shift_between(model, id); });
    const auto window = are_many(fold, like.size()) ? fold_of_one_term(fold, like) : std::nullopt;
    if (!window) break;
    parts.push_back(*window);
    rest.erase(like.begin(), like.end());
  }
  if (parts.empty()) return std::nullopt;
  parts.insert(parts.end(), rest.begin(), rest.end());
  const auto op = fold == Fold::sum ? Op::add : (fold == Fold::minimum ? Op::minimum : Op::maximum);
  return std::accumulate(parts.begin() + 1, parts.end(), parts[0], [&](NodeId total, NodeId part) {
    return graph_.apply(op, {total, part});
  });
}

std::optional<NodeId> WindowFinder::weighted(NodeId term, std::vector<Offset> cells,
                                             std::vector<NodeId> weights, bool rounds_products) {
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
    if (are_constant && constant_value(weight) == 0 && !rounds_products) continue;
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
  window.rounds_products = rounds_products;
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
  return terms_.insert(std::move(window), is_real ? graph_.as_real(term) : term, range);
}

std::optional<NodeId> WindowFinder::separable(NodeId term,
                                              std::span<const std::vector<NodeId>> weights) {
  const auto is_long = [&](const auto& line) {
    return line.size() > (weights.size() == 3 ? 5 : 16);
  };
  if (std::ranges::none_of(weights, is_long) || !terms_.suits_window(term)) return std::nullopt;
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
      !is_wide(window_over(Fold::weighted, cells)) || !terms_.suits_window(term))
    return std::nullopt;
  return weighted(term, cells, weights);
}

}  // namespace stenciltune::core
