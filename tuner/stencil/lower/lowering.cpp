#include "stencil/lower/lowering.hpp"

#include <algorithm>
#include <limits>

#include "stencil/lower/divisions.hpp"
#include "stencil/lower/lanes.hpp"
#include "stencil/lower/late_halos.hpp"
#include "stencil/lower/medians.hpp"
#include "stencil/lower/regroup.hpp"
#include "stencil/lower/retime.hpp"

namespace stenciltune::core {
namespace {

/// How many cells after it is computed a node reaches a result, on its shortest and longest way.
struct Delay {
  int least = std::numeric_limits<int>::max();
  int most = 0;
};

std::vector<Delay> delays_in(const Graph& graph) {
  std::vector<Delay> delays(graph.size());
  for (const auto id : graph.results) delays[id].least = 0;
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    auto& own = delays[id];
    own.least = std::min(own.least, own.most);
    const int carried = graph[id].op == Op::previous ? 1 : 0;
    for (const auto operand : graph[id].operands) {
      delays[operand] = {std::min(delays[operand].least, own.least + carried),
                         std::max(delays[operand].most, own.most + carried)};
    }
  }
  return delays;
}

int warm_up_for(const Graph& graph, const std::vector<Box>& reads, std::size_t axis) {
  int warm_up = 0;
  for (const auto& box : reads) warm_up = std::max(warm_up, box.high[axis] - box.low[axis]);
  const auto delays = delays_in(graph);
  for (NodeId id = 0; id < graph.size(); ++id) {
    const auto& node = graph[id];
    const int age = node.op == Op::read ? reads[node.integer].high[axis] - node.offset[axis] : 0;
    warm_up = std::max(warm_up, delays[id].most + age);
  }
  return warm_up;
}

Windows windows_for(const Stencil& stencil, const Graph& graph) {
  const auto axis = stencil.along_axis();
  Windows windows;
  auto count = std::ssize(stencil.inputs);
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].op == Op::read) count = std::max(count, graph[id].integer + 1);
  }
  for (int window = 0; window < count; ++window) {
    windows.reads.push_back(box_of_reads(graph, window));
    windows.halo_reads.push_back(box_of(
        graph, [&](const Node& read) { return read.integer == window && read.offset[0] != 0; }));
    windows.side_reads.push_back(box_of(graph, [&](const Node& read) {
      return read.integer == window && read.offset[stencil.across_axis()] != 0;
    }));
  }
  windows.warm_up = warm_up_for(graph, windows.reads, axis);
  return windows;
}

bool works_in_64_bits(const Stencil& stencil, const Graph& graph, const Node& node) {
  const auto is_long = [&](const Node& value) {
    return value.is_real ? stencil.compute_type == ElementType::float64 : !fits_32(value);
  };
  return is_long(node) ||
         std::ranges::any_of(node.operands, [&](NodeId id) { return is_long(graph[id]); });
}

}  // namespace

Lowered lower(const Stencil& stencil, bool share_partials) {
  const auto axis = stencil.along_axis();
  Lowered lowered;
  auto& graph = lowered.graph;
  graph = share_partials ? regroup_by_slice(stencil.graph, axis) : stencil.graph;
  graph = expand_medians(graph, share_partials, axis);
  graph = reduce_divisions(graph);
  if (share_partials) graph = retime(graph, axis, !merges_halves(stencil.graph));
  lowered.is_retimed = share_partials;
  lowered.windows = windows_for(stencil, graph);

  const auto holdings = assign_lanes(stencil, graph);
  const auto delays = delays_in(graph);
  for (NodeId id = 0; id < graph.size(); ++id) {
    const auto& node = graph[id];
    if (node.op == Op::previous) {
      lowered.carried_words += node.is_real ? size_of(stencil.compute_type) / 4 : 1;
    } else if (!node.operands.empty() && holdings[id] != Holding::uniform) {
      ++lowered.operations;
      lowered.warm_up_operations += delays[id].most - delays[id].least;
      const bool is_sum_or_product =
          node.op == Op::fma || (node.op >= Op::add && node.op <= Op::multiply);
      if (node.is_real && is_sum_or_product) {
        ++lowered.real_operations;
      } else if (works_in_64_bits(stencil, graph, node)) {
        ++lowered.long_operations;
      }
      if (node.op == Op::divide || node.op == Op::sqrt || node.op == Op::exp ||
          node.op == Op::log || (node.op >= Op::sin && node.op <= Op::atan2))
        ++lowered.slow_operations;
      if (holdings[id] == Holding::packed) ++lowered.packed_operations;
    }
  }
  return lowered;
}

std::optional<Lowered> lower_with_late_halos(const Stencil& stencil, const Lowered& direct) {
  auto graph = with_halo_windows(stencil, direct.graph);
  if (!graph) return std::nullopt;
  auto lowered = direct;
  lowered.graph = std::move(*graph);
  lowered.windows = windows_for(stencil, lowered.graph);
  return lowered;
}

}  // namespace stenciltune::core
