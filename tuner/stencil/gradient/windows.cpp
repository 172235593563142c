#include "stencil/gradient/windows.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "stencil/lower/splice.hpp"
#include "stencil/model/window_stages.hpp"

namespace stenciltune::core {

NodeId written_out(Graph& graph, const Node& wide, const Stencil& stencil) {
  const auto& window = *wide.window;
  const auto term = graph.part_for(wide.operands);
  std::vector<NodeId> items;
  for (const auto& cell : cells_of(window.runs, window.axis)) {
    items.push_back(splice(graph, term, [&](Node read) {
      if (read.op == Op::read) read.offset = (Box{read.offset} + Box{cell}).low;
      return graph.insert(std::move(read));
    })[0]);
  }
  if (window.fold == Fold::rank) {
    return graph.insert({.op = Op::median,
                         .is_real = wide.is_real,
                         .operands = items,
                         .integer = wide.integer - std::ssize(items) / 2,
                         .range = wide.range});
  }
  if (window.fold == Fold::minimum || window.fold == Fold::maximum) {
    auto extreme = items[0];
    for (const auto item : std::span(items).subspan(1))
      extreme =
          graph.apply(window.fold == Fold::minimum ? Op::minimum : Op::maximum, {extreme, item});
    return extreme;
  }
  auto sum = wide.is_real ? graph.real(0) : graph.integer(0);
  const auto weights = weights_of(graph, wide, stencil);
  for (std::size_t i = 0; i < items.size(); ++i)
    sum = with_product(graph, window, weights[i], items[i], sum);
  return sum;
}

Filter filter_of(Graph& graph, const Node& wide, const Stencil& stencil) {
  const auto cells = cells_of(wide.window->runs, wide.window->axis);
  const auto weights = weights_of(graph, wide, stencil);
  Filter filter;
  for (std::size_t i = 0; i < cells.size(); ++i) filter[cells[i]] = {weights[i]};
  return filter;
}

NodeId wide_sum(Graph& graph, NodeId term, const Weights& weights) {
  std::vector<Offset> cells;
  for (const auto& [cell, weight] : weights) cells.push_back(cell);
  std::ranges::sort(cells, precedes);
  auto window = window_over(Fold::weighted, cells);
  for (const auto& cell : cells) window.weights.push_back(graph[weights.at(cell)].number);
  return graph.insert({.op = Op::wide,
                       .is_real = true,
                       .operands = {term},
                       .window = std::make_shared<const WideWindow>(std::move(window))});
}

std::string title_of(const WideWindow& window) {
  constexpr std::array folds{"sum()", "sum()", "min()", "max()", "median() or sorted()"};
  return fmt::format("{} of {} cells", folds.at(static_cast<std::size_t>(window.fold)),
                     window.cell_count());
}

}  // namespace stenciltune::core
