#include "stencil/codegen/functor.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include <set>
#include "base/error.hpp"
#include "base/text.hpp"
#include "stencil/codegen/negations.hpp"
#include "stencil/codegen/operation_text.hpp"
#include "stencil/lower/lanes.hpp"
#include "stencil/lower/row_loops.hpp"

namespace stenciltune::core {
namespace {

class FunctorPrinter {
 public:
  FunctorPrinter(const Stencil& stencil, const Graph& graph, int lanes,
                 std::vector<Holding> holdings, std::vector<bool> needs_shield,
                 const std::vector<int>& looked_up)
      : stencil_(stencil),
        graph_(graph),
        lanes_(lanes),
        holdings_(std::move(holdings)),
        needs_shield_(std::move(needs_shield)),
        looked_up_(looked_up) {}

  Functor print(const std::map<NodeId, RowLoop>& loops) {
    std::vector<bool> is_needed(graph_.size());
    for (const auto id : graph_.results) is_needed[id] = true;
    for (NodeId id = graph_.size() - 1; id >= 0; --id) {
      if (!is_needed[id]) continue;
      for (const auto used :
           loops.contains(id) ? std::vector{loops.at(id).start} : graph_[id].operands)
        is_needed[used] = true;
    }
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (graph_[id].op == Op::constant || !is_needed[id]) continue;
      if (loops.contains(id)) {
        define_loop(id, loops.at(id));
        continue;
      }
      for (int lane = 0; lane < (holdings_[id] == Holding::split ? lanes_ : 1); ++lane)
        define(id, lane);
    }
    Functor functor;
    auto results = std::span(graph_.results);
    for (const auto& output : stencil_.outputs) {
      functor.written.push_back(write(functor.written.size(), results.first(output.result_count)));
      results = results.subspan(output.result_count);
    }
    functor.text = fmt::format(
        "  struct Carry {{\n{}  }};\n\n"
        "  template <class Cell, class Given>\n"
        "  static ST_FUNCTION void compute(const Cell& cell, Carry& carry, const Given& launch) "
        "{{\n"
        "{}{}  }}\n",
        carry_members_, body_, carry_updates_);
    return functor;
  }

 private:
  std::string type_of(NodeId id) const {
    if (holdings_[id] == Holding::packed) return "Pair";
    if (graph_[id].is_real) return "Real";
    return fits_32(graph_[id]) ? "int32" : "int64";
  }

  std::string name(NodeId id, int lane) const {
    return holdings_[id] == Holding::split ? fmt::format("v{}_{}", id, lane)
                                           : fmt::format("v{}", id);
  }

  std::string scalar(NodeId id, int lane) const {
    const auto& node = graph_[id];
    if (node.op == Op::constant) {
      return node.is_real ? real_literal(node.number, stencil_.compute_type)
                          : integer_literal(node.integer);
    }
    if (holdings_[id] != Holding::packed) return name(id, lane);
    return fmt::format("{}signed_lane(v{}, {})", node.range.low < 0 ? "" : "un", id, lane);
  }

  std::string pair(NodeId id) const {
    return holdings_[id] == Holding::packed ? name(id, 0)
                                            : fmt::format("both_lanes({})", scalar(id, 0));
  }

  std::string lane_argument(int lane, const char* separator = ", ") const {
    return lanes_ > 1 ? fmt::format("{}{}", separator, lane) : "";
  }

  void define(NodeId id, int lane) {
    const auto& node = graph_[id];
    const auto variable = name(id, lane);
    const bool is_packed = holdings_[id] == Holding::packed;
    std::string value;
    if (node.op == Op::previous) {
      // It starts inside its range, so that the cells of the warm-up overflow nothing.
      const auto start =
          integer_literal(std::clamp<std::int64_t>(0, node.range.low, node.range.high));
      carry_members_ += fmt::format("    {} {} = {};\n", type_of(id), variable,
                                    is_packed ? "both_lanes(" + start + ")" : start);
      carry_updates_ +=
          fmt::format("    carry.{} = {};\n", variable,
                      is_packed ? pair(node.operands[0]) : scalar(node.operands[0], lane));
      value = "carry." + variable;
    } else if (node.operands.empty()) {
      value = leaf(node, is_packed, lane);
    } else if (is_look_up(node.op)) {
      value = look_up(node, lane);
    } else {
      value = is_packed ? packed_operation(node) : scalar_operation(node, lane);
    }
    body_ += fmt::format("    const {} {} = {};\n", type_of(id), variable, value);
  }

  void define_loop(NodeId id, const RowLoop& loop) {
    // A partial sum can be wider than the whole.
    const auto* type = graph_[id].is_real ? "Real" : "int64";
    const auto& read = graph_[loop.first_read];
    const auto cell = fmt::format("{}(cell.template read<{}>({} + i, {}, {}))", type,
                                  element_text(read.integer, read.channel), read.offset[0],
                                  read.offset[1], read.offset[2]);
    const auto total = fmt::format("total{}", id);
    auto step = applied(pattern_of(graph_[id].op, false), {total, cell});
    if (!loop.weights.empty()) {
      const auto& first = graph_[loop.weights[0]];
      auto weight = fmt::format("launch.arguments.a{}[{} + i]", first.integer, first.offset[0]);
      if (first.op == Op::constant) {
        std::vector<std::string> literals;
        literals.reserve(loop.weights.size());
        for (const auto constant : loop.weights) literals.push_back(scalar(constant, 0));
        body_ += fmt::format("    static const {} weights{}[] = {{{}}};\n", type, id,
                             join(literals, ", "));
        weight = fmt::format("weights{}[i]", id);
      }
      step = applied(graph_[id].is_real ? pattern_of(Op::fma, true) : "{0} * {1} + {2}",
                     {weight, cell, total});
    }
    body_ += fmt::format(
        "    {0} {1} = {2};\n    ST_ROLLED\n    for (int i = 0; i < {3}; ++i) {1} = {4};\n    "
        "const {5} v{6} = {1};\n",
        type, total, scalar(loop.start, 0), loop.count, step, type_of(id), id);
  }

  std::string leaf(const Node& node, bool is_packed, int lane) const {
    const auto [dx, dy, dz] = node.offset;
    if (node.op == Op::wide) return "cell.window()";
    if (node.op == Op::argument) return fmt::format("launch.arguments.a{}[{}]", node.integer, dx);
    if (node.op == Op::coordinate) return coordinate(static_cast<Coordinate>(node.integer), lane);
    return fmt::format("cell.template read{}<{}>({}, {}, {}{})", is_packed ? "_pair" : "",
                       element_text(node.integer, node.channel), dx, dy, dz,
                       is_packed ? "" : lane_argument(lane));
  }

  static std::string element_text(std::int64_t image, std::int64_t element) {
    return element > 0 ? fmt::format("{}, {}", image, element) : std::to_string(image);
  }

  std::string coordinate(Coordinate which, int lane) const {
    if (which > Coordinate::channel)
      return fmt::format("launch.geometry.fine_size[{}]",
                         static_cast<int>(which) - static_cast<int>(Coordinate::fine_width));
    if (which == Coordinate::channel && stencil_.channels == 1) return "launch.geometry.plane";
    return fmt::format(
        "cell.place({}).{}()", lane_argument(lane, ""),
        which == Coordinate::channel ? "channel" : coordinate_names[static_cast<int>(which)]);
  }

  std::string look_up(const Node& node, int lane) {
    const auto& in = node.operands;
    if (node.op == Op::gather) {
      return fmt::format(
          "gather<LookedUp{0}>(launch.looked_up({0}), on_axes<LookedUp{0}>({1}, {2}, {3}), {4})",
          looked_up_[node.integer], scalar(in[0], lane), scalar(in[1], lane), scalar(in[2], lane),
          node.channel == own_channel ? coordinate(Coordinate::channel, lane)
                                      : std::to_string(node.channel));
    }
    const auto index =
        fmt::format("{}int32({})", graph_[in[0]].range.low < 0 ? "" : "u", scalar(in[0], lane));
    if (node.op == Op::table_item) {
      return fmt::format("table_item<{}>(launch.looked_up({}), {})",
                         type_text(stencil_.looked_up[node.integer].type), looked_up_[node.integer],
                         index);
    }
    if (node.op == Op::argument_item) {
      return fmt::format("launch.arguments.a{}[{} + nearest_index({}, {})]", node.integer,
                         node.offset[0], index, node.offset[1]);
    }
    const auto& list = stencil_.constant_lists[node.integer];
    const auto name = fmt::format("{}_list{}", node.is_real ? "real" : "whole", node.integer);
    if (defined_lists_.insert(name).second) {
      std::vector<std::string> literals(list.size());
      std::transform(list.begin(), list.end(), literals.begin(), [&](double value) {
        return node.is_real ? real_literal(value, stencil_.compute_type)
                            : integer_literal(static_cast<std::int64_t>(value));
      });
      body_ += fmt::format("    static const {} {}[] = {{{}}};\n",
                           node.is_real ? "Real" : (fits_32(node) ? "int32" : "int64"), name,
                           join(literals, ", "));
    }
    return fmt::format("{}[nearest_index({}, {})]", name, index, list.size());
  }

  std::string packed_operation(const Node& node) const {
    auto first = node.operands.front();
    auto second = node.operands.back();
    if (node.op == Op::multiply && holdings_[first] != Holding::packed) std::swap(first, second);
    const bool takes_scalar =
        node.op == Op::multiply || node.op == Op::shift_right || node.op == Op::scale;
    return applied(pattern_of(node.op, false),
                   {pair(first), takes_scalar ? scalar(second, 0) : pair(second)});
  }

  std::string scalar_operation(const Node& node, int lane) const {
    const auto& first = graph_[node.operands.front()];
    const auto& last = graph_[node.operands.back()];
    const bool is_wide = !last.is_real && node.op != Op::to_real &&
                         (!fits_32(node) || (node.op == Op::shift_right && last.integer > 31) ||
                          std::any_of(node.operands.begin(), node.operands.end(),
                                      [&](NodeId id) { return !fits_32(graph_[id]); }));
    // With nothing negative and a constant divisor, C's division is Python's, and cheapest
    // unsigned.
    const bool is_plain_division = (node.op == Op::floor_divide || node.op == Op::modulo) &&
                                   !node.is_real && first.range.low >= 0 &&
                                   last.op == Op::constant && last.integer > 0;
    std::vector<std::string> operands;
    operands.reserve(node.operands.size());
    for (const auto id : node.operands) {
      operands.push_back(is_wide || is_plain_division
                             ? fmt::format("{}int{}({})", is_plain_division ? "u" : "",
                                           is_wide ? 64 : 32, scalar(id, lane))
                             : scalar(id, lane));
    }
    if (node.op == Op::absolute && !node.is_real)
      return fmt::format("maximum({0}, {1})", operands[0], shielded("-" + operands[0]));
    for (std::size_t i = 0; (node.op == Op::minimum || node.op == Op::maximum) && i < 2; ++i) {
      if (needs_shield_[node.operands[i]]) operands[i] = shielded(operands[i]);
    }
    if (is_plain_division)
      return applied(node.op == Op::modulo ? "{0} % {1}" : "{0} / {1}", operands);
    return applied(pattern_of(node.op, last.is_real), operands);
  }

  /// Returns how it was written.
  std::string write(std::size_t output, std::span<const NodeId> results) {
    const auto type = stencil_.outputs[output].type;
    const bool is_paired =
        !is_real(type) && size_of(type) <= 2 && std::ranges::all_of(results, [&](NodeId id) {
          return holdings_[id] == Holding::packed &&
                 (graph_[id].range.low >= 0 || (size_of(type) == 2 && lowest(type) < 0 &&
                                                graph_[id].range.high <= highest(type)));
        });
    // Packing picks bytes anyway, so a last shift right can be a cheaper one left, or none.
    const bool is_high =
        is_paired && size_of(type) == 1 && std::ranges::all_of(results, [&](NodeId id) {
          const auto& node = graph_[id];
          return node.range.high <= highest(type) && node.op == Op::shift_right &&
                 graph_[node.operands[1]].integer <= 8;
        });
    for (int element = 0; element < std::ssize(results); ++element) {
      const auto id = results[element];
      const auto to = element_text(static_cast<int>(output), element);
      if (is_paired)
        body_ += fmt::format("    cell.template write_pair<{}>({});\n", to,
                             written_pair(id, type, is_high));
      for (int lane = 0; !is_paired && lane < lanes_; ++lane) {
        body_ += fmt::format("    cell.template write<{}>({}{});\n", to,
                             saturated(scalar(id, lane), graph_[id], type), lane_argument(lane));
      }
    }
    return is_high ? "Written::paired_high" : (is_paired ? "Written::paired" : "Written::singly");
  }

  std::string written_pair(NodeId id, ElementType type, bool is_high) const {
    const auto& node = graph_[id];
    if (is_high)
      return fmt::format("{} * {}", pair(node.operands[0]),
                         256 >> graph_[node.operands[1]].integer);
    if (node.range.low < 0) return fmt::format("signed_halves({})", pair(id));
    if (node.range.high <= highest(type)) return pair(id);
    return fmt::format("minimum({}, both_lanes({}))", pair(id), highest(type));
  }

  const Stencil& stencil_;
  const Graph& graph_;
  int lanes_;
  std::vector<Holding> holdings_;
  std::vector<bool> needs_shield_;
  const std::vector<int>& looked_up_;  ///< The kernel's number for each of the level's.
  std::set<std::string> defined_lists_;
  std::string carry_members_;
  std::string body_;
  std::string carry_updates_;
};

}  // namespace

Functor print_functor(const Group& group, const Policy& policy, std::size_t level, int lanes) {
  const auto& stencil = group.level(level).stencil;
  const auto& graph = group.level(level).lowered(policy).graph;
  auto holdings = assign_lanes(stencil, graph);
  if (policy.pack_lanes == 0) {
    for (auto& holding : holdings)
      holding = lanes == 1 || holding == Holding::uniform ? Holding::uniform : Holding::split;
  }
  return FunctorPrinter(stencil, graph, lanes, std::move(holdings),
                        operands_to_shield(group, policy, level), group.wirings[level].looked_up)
      .print(policy.use_registers == 0 ? find_row_loops(graph) : std::map<NodeId, RowLoop>{});
}

}  // namespace stenciltune::core
