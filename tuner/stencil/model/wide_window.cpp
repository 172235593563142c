#include "stencil/model/wide_window.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>

namespace stenciltune::core {
namespace {

std::vector<Stretch> runs_over(std::span<const Offset> cells, std::size_t axis) {
  std::vector<Stretch> runs;
  Offset next{};
  for (const auto& cell : cells) {
    if (runs.empty() || cell != next) runs.push_back({cell, 0});
    ++runs.back().length;
    next = cell;
    ++next[axis];
  }
  return runs;
}

}  // namespace

Box box_of(const Stretch& run, std::size_t axis) {
  Box box{run.first, run.first};
  box.high[axis] += run.length - 1;
  return box;
}

int WideWindow::cell_count() const {
  int count = 0;
  for (const auto& run : runs) count += run.length;
  return count;
}

Box WideWindow::box() const {
  auto all = box_of(runs.front(), axis);
  for (const auto& run : runs) all = hull(all, box_of(run, axis));
  return all;
}

bool WideWindow::is_box() const {
  const auto all = box();
  return cell_count() == std::int64_t{all.span(0)} * all.span(1) * all.span(2);
}

std::string WideWindow::text() const {
  auto text = fmt::format(" fold {} along {} weights {} {} {} runs", static_cast<int>(fold), axis,
                          argument, first_element, fmt::join(weights, " "));
  for (const auto& run : runs) text += fmt::format(" {}+{}", fmt::join(run.first, ","), run.length);
  return rounds_products ? text + " unfused" : text;
}

WideWindow window_over(Fold fold, std::span<const Offset> cells) {
  WideWindow window{fold, 0, runs_over(cells, 0)};
  const auto box = window.box();
  if (fold != Fold::rank && box.span(0) == 1 && (box.span(1) == 1) != (box.span(2) == 1)) {
    window.axis = box.span(1) == 1 ? 2 : 1;
    window.runs = runs_over(cells, window.axis);
  }
  if (std::ranges::is_sorted(cells, precedes)) return window;
  for (std::size_t axis = 1; axis < 3; ++axis) {
    if (auto runs = runs_over(cells, axis); runs.size() < window.runs.size())
      window = {fold, axis, std::move(runs)};
  }
  return window;
}

std::vector<Offset> cells_of(std::span<const Stretch> runs, std::size_t axis) {
  std::vector<Offset> cells;
  for (auto [cell, length] : runs) {
    for (; length > 0; --length, ++cell[axis]) cells.push_back(cell);
  }
  return cells;
}

WindowEdges edges_of(const WideWindow& window) {
  const auto now = cells_of(window.runs, window.axis);
  auto before = now;
  for (auto& cell : before) --cell[1];
  const auto only_in = [](const std::vector<Offset>& one, const std::vector<Offset>& other) {
    std::vector<Offset> cells;
    std::ranges::set_difference(one, other, std::back_inserter(cells), precedes);
    return runs_over(cells, 0);
  };
  return {only_in(now, before), only_in(before, now)};
}

}  // namespace stenciltune::core
