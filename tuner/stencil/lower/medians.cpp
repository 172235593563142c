#include "stencil/lower/medians.hpp"

#include <algorithm>

namespace stenciltune::core {
namespace {

using Values = std::vector<NodeId>;

void order(Graph& graph, NodeId& low, NodeId& high) {
  const auto smaller = graph.apply(Op::minimum, {low, high});
  high = graph.apply(Op::maximum, {low, high});
  low = smaller;
}

/// Three-way minima, maxima, sums and exclusive-ors are one instruction each on recent GPUs. Sums
/// can also run on the multipliers, which are idle here, but must fit the lanes.
Values sorted_three_integers(Graph& graph, const Values& v) {
  const auto of_three = [&](Op op, NodeId a, NodeId b, NodeId c) {
    return graph.apply(op, {graph.apply(op, {a, b}), c});
  };
  const auto low = of_three(Op::minimum, v[0], v[1], v[2]);
  const auto high = of_three(Op::maximum, v[0], v[1], v[2]);
  const Range range{graph[low].range.low, graph[high].range.high};
  const bool is_small = range.within(-4096, 4096);
  const auto all = of_three(is_small ? Op::add : Op::bit_xor, v[0], v[1], v[2]);
  return {low,
          graph.narrowed(of_three(is_small ? Op::subtract : Op::bit_xor, all, low, high), range),
          high};
}

/// Batcher's odd-even merge sort. Pruning the graph later drops what the median does not need.
Values sorted(Graph& graph, Values values) {
  const auto count = values.size();
  if (count == 3 && !graph[values[0]].is_real) return sorted_three_integers(graph, values);
  for (std::size_t run = 1; run < count; run *= 2) {
    for (std::size_t gap = run; gap > 0; gap /= 2) {
      for (std::size_t start = gap % run; start + gap < count; start += 2 * gap) {
        for (std::size_t i = start; i < start + gap && i + gap < count; ++i) {
          if (i / (2 * run) == (i + gap) / (2 * run)) order(graph, values[i], values[i + gap]);
        }
      }
    }
  }
  return values;
}

/// The values by slice, if they are reads and every slice has as many.
std::vector<Values> equal_slices(const Graph& graph, const Values& values, std::size_t axis) {
  std::map<int, Values> by_offset;
  for (const auto id : values) {
    if (graph[id].op != Op::read) return {};
    by_offset[graph[id].offset[axis]].push_back(id);
  }
  std::vector<Values> slices;
  for (const auto& [offset, slice] : by_offset) {
    if (slice.size() * by_offset.size() != values.size()) return {};
    slices.push_back(slice);
  }
  return slices;
}

/// Once a table is sorted both ways, a cell with more than half of the table on one side of it is
/// not the median. As many go from each end, so the median of the rest is the table's.
Values median_candidates(Graph& graph, std::vector<Values> rows) {
  for (auto& row : rows) row = sorted(graph, row);
  const auto height = rows.size();
  const auto width = rows[0].size();
  const auto rank = (height * width + 1) / 2;
  Values candidates;
  for (std::size_t x = 0; x < width; ++x) {
    Values column;
    for (const auto& row : rows) column.push_back(row[x]);
    column = sorted(graph, column);
    for (std::size_t y = 0; y < height; ++y) {
      if ((x + 1) * (y + 1) <= rank && (width - x) * (height - y) <= rank)
        candidates.push_back(column[y]);
    }
  }
  return candidates;
}

}  // namespace

Graph expand_medians(const Graph& graph, bool sort_slices, std::size_t axis) {
  return graph.rewritten([&](Graph& result, Node node, NodeId /*original*/) {
    if (node.op != Op::median) return result.insert(std::move(node));
    auto values = node.operands;
    const bool is_middle = values.size() % 2 == 1 && node.integer == 0;
    if (const auto slices = equal_slices(result, values, axis);
        is_middle && sort_slices && !slices.empty()) {
      values = median_candidates(result, slices);
    }
    return sorted(result, values)[std::ssize(values) / 2 + node.integer];
  });
}

}  // namespace stenciltune::core
