#include "stencil/lower/medians.hpp"

#include <algorithm>

#include "base/size.hpp"

namespace stenciltune::core {
namespace {

using Values = std::vector<NodeId>;

/// With more values, a thread cannot hold the sorted halves of several cells.
bool suits_halves(const Node& median) {
  return median.operands.size() > 25 && median.operands.size() <= 56;
}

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

/// Batcher's odd-even merge of two sorted lists of any lengths.
Values merged(Graph& graph, const Values& a, const Values& b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  Values all{a[0], b[0]};
  if (a.size() + b.size() == 2) {
    order(graph, all[0], all[1]);
    return all;
  }
  const auto every_other = [](const Values& values, std::size_t first) {
    Values taken;
    for (auto i = first; i < values.size(); i += 2) taken.push_back(values[i]);
    return taken;
  };
  auto even = merged(graph, every_other(a, 0), every_other(b, 0));
  auto odd = merged(graph, every_other(a, 1), every_other(b, 1));
  all = {even[0]};
  for (std::size_t i = 0; i < odd.size() || i + 1 < even.size(); ++i) {
    if (i < odd.size() && i + 1 < even.size()) order(graph, odd[i], even[i + 1]);
    if (i < odd.size()) all.push_back(odd[i]);
    if (i + 1 < even.size()) all.push_back(even[i + 1]);
  }
  return all;
}

/// The item of that rank among two sorted lists: the least, over the ways to take one more than
/// `rank` from their fronts, of the largest that is taken.
NodeId ranked_in_both(Graph& graph, const Values& a, const Values& b, std::size_t rank) {
  std::optional<NodeId> least;
  for (std::size_t of_a = rank + 1 - std::min(rank + 1, b.size());
       of_a <= std::min(rank + 1, a.size()); ++of_a) {
    const auto of_b = rank + 1 - of_a;
    auto largest = of_a > 0 ? a[of_a - 1] : b[of_b - 1];
    if (of_a > 0 && of_b > 0) largest = graph.apply(Op::maximum, {largest, b[of_b - 1]});
    least = least ? graph.apply(Op::minimum, {*least, largest}) : largest;
  }
  return least.value_or(a[0]);
}

/// Each half of the slices is sorted by merging in one slice at a time. Retiming finds that the
/// first half is what the second was some cells earlier, so that a cell merges only one of them.
NodeId ranked_by_halves(Graph& graph, const std::vector<Values>& slices, std::size_t rank) {
  std::array<Values, 2> halves;
  const auto first_count = divide_up<std::size_t>(slices.size(), 2);
  for (std::size_t i = 0; i < slices.size(); ++i) {
    auto& half = halves[i < first_count ? 0 : 1];
    half = merged(graph, half, sorted(graph, slices[i]));
  }
  return ranked_in_both(graph, halves[0], halves[1], rank);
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

bool merges_halves(const Graph& graph) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].op == Op::median && suits_halves(graph[id])) return true;
  }
  return false;
}

Graph expand_medians(const Graph& graph, bool sort_slices, std::size_t axis) {
  return graph.rewritten([&](Graph& result, Node node, NodeId /*original*/) {
    if (node.op != Op::median) return result.insert(std::move(node));
    auto values = node.operands;
    const auto rank = static_cast<std::size_t>(std::ssize(values) / 2 + node.integer);
    const auto slices = sort_slices ? equal_slices(result, values, axis) : std::vector<Values>{};
    if (slices.size() > 1 && suits_halves(node)) return ranked_by_halves(result, slices, rank);
    if (slices.empty() || values.size() % 2 == 0 || node.integer != 0)
      return sorted(result, values)[rank];
    values = median_candidates(result, slices);
    return sorted(result, values)[values.size() / 2];
  });
}

}  // namespace stenciltune::core
