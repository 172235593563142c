#include "stencil/lower/lanes.hpp"

#include <algorithm>

#include "stencil/lower/late_halos.hpp"

namespace stenciltune::core {
namespace {

bool is_unsigned_16(const Node& node) { return !node.is_real && node.range.within(0, 65535); }
bool fits_16(const Node& node) {
  return is_unsigned_16(node) || (!node.is_real && node.range.within(-32768, 32767));
}

bool can_pack(const Graph& graph, const Node& node, const std::vector<Holding>& holdings) {
  const auto& in = node.operands;
  const auto all = [&](auto test) { return std::all_of(in.begin(), in.end(), test); };
  if (node.op == Op::scale) return holdings[in[0]] == Holding::packed;
  if (!fits_16(node) ||
      !all([&](NodeId id) { return holdings[id] != Holding::split && fits_16(graph[id]); })) {
    return false;
  }
  const bool none_is_negative = all([&](NodeId id) { return is_unsigned_16(graph[id]); });
  switch (node.op) {
    case Op::add:
    case Op::subtract:
    case Op::negate:
    case Op::previous: return true;
    case Op::multiply: return !all([&](NodeId id) { return holdings[id] == Holding::packed; });
    case Op::shift_right: return none_is_negative && graph[in[1]].integer < 16;
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor:
    case Op::minimum:
    case Op::maximum: return none_is_negative;
    default: return false;
  }
}

}  // namespace

std::vector<Holding> assign_lanes(const Stencil& stencil, const Graph& graph) {
  std::vector<Holding> holdings;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const auto& node = graph[id];
    if (node.op == Op::read) {
      const auto type = input_of(stencil, node.integer).type;
      holdings.push_back(!is_real(type) && size_of(type) <= 2 && lowest(type) == 0
                             ? Holding::packed
                             : Holding::split);
    } else if (node.op == Op::coordinate) {
      holdings.push_back(node.is(Coordinate::x) || node.is(Coordinate::channel) ? Holding::split
                                                                                : Holding::uniform);
    } else if (node.op == Op::wide || (node.op == Op::gather && node.channel == own_channel)) {
      holdings.push_back(Holding::split);
    } else if (std::all_of(node.operands.begin(), node.operands.end(),
                           [&](NodeId operand) { return holdings[operand] == Holding::uniform; })) {
      holdings.push_back(Holding::uniform);
    } else {
      holdings.push_back(can_pack(graph, node, holdings) ? Holding::packed : Holding::split);
    }
  }
  return holdings;
}

}  // namespace stenciltune::core
