#include "stencil/lower/regroup.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

namespace stenciltune::core {
namespace {

/// Keeps every regrouped sum far from 64 bits.
constexpr std::int64_t max_weight = std::int64_t{1} << 20;
constexpr std::int64_t max_term = std::int64_t{1} << 31;
constexpr std::size_t max_terms = 2048;

/// Fewer terms that are more than a read, such as squares, seldom repeat from slice to slice.
constexpr int most_loose_terms = 8;

/// Its slice, image, offset and channel.
using ReadKey = std::tuple<int, std::int64_t, decltype(Node::offset), int>;

struct Term {
  NodeId node;
  std::int64_t weight;
};

/// Which of its operands an operation merges into one sum, minimum or maximum, and how weighted.
std::vector<Term> parts_of(const Graph& graph, NodeId id, Op family) {
  const auto& node = graph[id];
  const auto& in = node.operands;
  if (family != Op::add)
    return node.op == family ? std::vector<Term>{{in[0], 1}, {in[1], 1}} : std::vector<Term>{};
  if (node.is_real) return {};
  if (node.op == Op::add) return {{in[0], 1}, {in[1], 1}};
  if (node.op == Op::subtract) return {{in[0], 1}, {in[1], -1}};
  if (node.op == Op::negate) return {{in[0], -1}};
  for (std::size_t i = 0; node.op == Op::multiply && i < 2; ++i) {
    const auto& factor = graph[in[i]];
    if (factor.op == Op::constant && factor.range.within(-max_weight, max_weight))
      return {{in[1 - i], factor.integer}};
  }
  return {};
}

Op family_of(const Node& node) {
  return node.op == Op::minimum || node.op == Op::maximum ? node.op : Op::add;
}

class Regrouper {
 public:
  Regrouper(const Graph& graph, std::size_t axis)
      : graph_(graph), axis_(axis), is_inner_(graph.size(), true), new_ids_(graph.size()) {
    for (const auto id : graph.results) is_inner_[id] = false;
    for (NodeId id = 0; id < graph.size(); ++id) {
      const auto family = family_of(graph[id]);
      const bool merges = !parts_of(graph, id, family).empty();
      for (const auto operand : graph[id].operands) {
        if (!merges || family_of(graph[operand]) != family) is_inner_[operand] = false;
      }
    }
  }

  Graph run() {
    return graph_.rewritten([&](Graph& result, Node node, NodeId id) {
      const auto family = family_of(node);
      const auto terms = is_inner_[id] ? std::nullopt : terms_of(id, family);
      if (!terms) return new_ids_[id] = result.insert(std::move(node));
      return new_ids_[id] = result.narrowed(combine_slices(result, family, *terms), node.range);
    });
  }

 private:
  /// The leaves of the tree under `root`, if it is worth regrouping and safe to.
  std::optional<std::vector<Term>> terms_of(NodeId root, Op family) const {
    std::map<NodeId, std::int64_t> open{{root, 1}};
    std::vector<Term> terms;
    while (!open.empty()) {
      const auto [id, weight] = *open.rbegin();
      open.erase(id);
      if (std::abs(weight) > max_weight || terms.size() == max_terms) return std::nullopt;
      const auto parts =
          id == root || is_inner_[id] ? parts_of(graph_, id, family) : std::vector<Term>{};
      for (const auto& part : parts)
        open[part.node] = family == Op::add ? open[part.node] + weight * part.weight : 1;
      if (!parts.empty() || weight == 0) continue;
      if (!graph_[id].range.within(-max_term, max_term)) return std::nullopt;
      terms.push_back({id, weight});
    }
    if (terms.size() < 3) return std::nullopt;
    for (auto& term : terms) term.node = new_ids_[term.node];
    return terms;
  }

  static NodeId joined(Graph& graph, Op op, std::optional<NodeId> total, NodeId next,
                       std::int64_t weight) {
    if (total && weight == -1) return graph.apply(Op::subtract, {*total, next});
    if (weight != 1) next = graph.apply(Op::multiply, {next, graph.integer(weight)});
    return total ? graph.apply(op, {*total, next}) : next;
  }

  /// Terms of equal weight are combined before they are multiplied.
  static NodeId combine(Graph& graph, Op op, const std::vector<Term>& terms) {
    std::map<std::int64_t, std::optional<NodeId>, std::greater<>> by_weight;
    for (const auto& term : terms)
      by_weight[term.weight] = joined(graph, op, by_weight[term.weight], term.node, 1);
    std::optional<NodeId> total;
    for (const auto& [weight, node] : by_weight) total = joined(graph, op, total, *node, weight);
    return *total;
  }

  /// The last read that a node depends on, in the order of the walk.
  std::optional<ReadKey> last_read(const Graph& graph, NodeId id) {
    while (std::cmp_less_equal(last_reads_.size(), id)) {
      const auto& node = graph[static_cast<NodeId>(last_reads_.size())];
      std::optional<ReadKey> last;
      if (node.op == Op::read) last = {node.offset[axis_], node.integer, node.offset, node.channel};
      for (const auto operand : node.operands) last = std::max(last, last_reads_[operand]);
      last_reads_.push_back(last);
    }
    return last_reads_[id];
  }

  NodeId combine_slices(Graph& graph, Op op, const std::vector<Term>& terms) {
    std::map<int, std::vector<Term>> slices;
    std::vector<Term> others;
    const auto computed = std::ranges::count_if(
        terms, [&](const Term& term) { return graph[term.node].op != Op::read; });
    for (const auto& term : terms) {
      const auto& node = graph[term.node];
      if (op == Op::add && node.op == Op::constant && node.integer == 0) continue;
      const auto last = last_read(graph, term.node);
      const bool has_slice = last && (node.op == Op::read || computed > most_loose_terms);
      (has_slice ? slices[std::get<0>(*last)] : others).push_back(term);
    }
    std::optional<NodeId> total;
    for (auto& [offset, slice] : slices) {
      std::ranges::stable_sort(slice, {}, [&](const Term& term) { return last_reads_[term.node]; });
      // Slices that are multiples of each other get one form.
      std::int64_t factor = 0;
      for (const auto& term : slice) factor = std::gcd(factor, term.weight);
      if (slice[0].weight < 0) factor = -factor;
      for (auto& term : slice) term.weight /= factor;
      total = joined(graph, op, total, combine(graph, op, slice), factor);
    }
    return others.empty() ? *total : joined(graph, op, total, combine(graph, op, others), 1);
  }

  const Graph& graph_;
  std::size_t axis_;
  std::vector<bool> is_inner_;  ///< Used only as a part of larger trees of its own family.
  std::vector<NodeId> new_ids_;
  std::vector<std::optional<ReadKey>> last_reads_;  ///< Of the new graph's nodes so far.
};

}  // namespace

Graph regroup_by_slice(const Graph& graph, std::size_t axis) {
  return Regrouper(graph, axis).run();
}

}  // namespace stenciltune::core
