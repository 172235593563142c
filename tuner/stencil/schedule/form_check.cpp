#include "stencil/schedule/form_check.hpp"

#include <cmath>

#include "base/error.hpp"
#include "stencil/lower/late_halos.hpp"
#include "stencil/lower/row_loops.hpp"
#include "stencil/lower/walk.hpp"
#include "stencil/model/dense_image.hpp"
#include "stencil/model/test_values.hpp"

namespace stenciltune::core {
namespace {

constexpr int patches = 12;
constexpr int cells_a_patch = 4;

/// Images of one kind of value that have no edges, so that no two offsets read one cell.
class Patch {
 public:
  Patch(const Stencil& stencil, std::uint64_t seed, int index)
      : stencil_(stencil),
        seed_(scrambled(seed, index)),
        kind_(static_cast<ValueKind>(index % 4)),
        arguments_(index < 4 ? stencil.arguments : with_test_values(stencil.arguments, seed_)) {}

  /// Far enough from 0 that the cells of a warm-up have coordinates too.
  Cell first_cell(int warm_up) const {
    Cell cell{any_coordinate(0), any_coordinate(1), any_coordinate(2)};
    cell[stencil_.along_axis()] += warm_up;
    return cell;
  }

  double operator()(const Node& node, const Cell& cell) const {
    if (node.op == Op::argument || node.op == Op::argument_item || node.op == Op::constant_item)
      return given_value(stencil_, arguments_, node, node.op == Op::argument ? 0 : cell[0]);
    if (node.is(Coordinate::channel)) return static_cast<double>(seed_ % max_channels);
    if (node.op == Op::coordinate)
      return static_cast<double>(node.integer < 3 ? cell[node.integer]
                                                  : 1 + any_coordinate(node.integer));
    if (node.op == Op::wide) return folded_value(node, cell);
    const bool is_window = node.op == Op::read;
    auto bits = scrambled(seed_, is_window ? node.integer % stencil_.inputs.size() : ~node.integer);
    if (node.channel != own_channel) bits = scrambled(bits, node.channel);
    for (std::size_t axis = 0; axis < 3; ++axis)
      bits = scrambled(bits, cell[axis] + node.offset[axis]);
    const auto type =
        (is_window ? input_of(stencil_, node.integer) : stencil_.looked_up.at(node.integer)).type;
    const double value = rounded_to(type, test_value(type, kind_, bits));
    return node.is_real ? value : within(node.range, value);
  }

 private:
  double folded_value(const Node& node, const Cell& cell) const {
    const auto type = node.is_real ? stencil_.compute_type : ElementType::int32;
    const auto bits = scrambled(seed_, cell[0] + cell[1] + cell[2]);
    const double value = rounded_to(type, test_value(type, kind_, bits));
    return node.is_real ? value : within(node.range, value);
  }

  /// A stage has only some of its type's values. The ends stay the ends, and a double holds each.
  static double within(Range range, double value) {
    const double low = std::max(-0x1p53, static_cast<double>(range.low));
    const double high = std::min(0x1p53, static_cast<double>(range.high));
    if (value >= low && value <= high) return value;
    const double step = std::fmod(std::fabs(value), high - low + 1);
    return std::fmod(step, 4) == 3 ? (value < low ? low : high) : std::min(high, low + step);
  }

  /// Of any magnitude.
  std::int64_t any_coordinate(std::int64_t which) const {
    const auto bits = scrambled(~seed_, which);
    return static_cast<std::int64_t>(bits >> 48 >> bits % 16);
  }

  const Stencil& stencil_;
  std::uint64_t seed_;
  ValueKind kind_;
  std::vector<Argument> arguments_;
};

Form form_of(const Group& level, const Policy& policy, const Graph& graph, const Windows& windows) {
  return {level.stencil, graph, windows,
          policy.pack_lanes != 0 ? assign_lanes(level.stencil, graph) : std::vector<Holding>{}};
}

/// The kernel's windows, as one of its fused levels sees them.
Windows windows_of_level(const Group& group, const Policy& policy, std::size_t level) {
  const auto& fusion = group.fusion(policy);
  Box back;
  back.low[group.stencil.along_axis()] = back.high[group.stencil.along_axis()] =
      -fusion.ahead[level];
  Windows windows{
      .reads = {}, .halo_reads = {}, .side_reads = {}, .warm_up = fusion.windows.warm_up};
  const auto moved = [&](const std::optional<Box>& box) {
    return box ? std::optional(*box + back) : std::nullopt;
  };
  for (const int window : group.wirings[level].windows) {
    windows.reads.push_back(fusion.windows.reads[window] + back);
    windows.halo_reads.push_back(moved(fusion.windows.halo_reads[window]));
    windows.side_reads.push_back(moved(fusion.windows.side_reads[window]));
  }
  return windows;
}

/// The leaves of the `columns` of a split stencil, whose reads are results of its `rows`.
Leaves through_rows(const Group& rows, const Policy& policy, const Leaves& leaves) {
  return [form = form_of(rows, policy, rows.lowered(policy).graph, rows.windows(policy)), leaves](
             const Node& node, Cell cell) {
    if (node.op != Op::read) return leaves(node, cell);
    for (std::size_t axis = 0; axis < 3; ++axis) cell[axis] += node.offset[axis];
    const auto value = walk(form, leaves, cell, 1)[0].at(node.integer);
    const auto type = form.stencil.outputs[node.integer].type;
    return rounded_to(type, is_real(type) ? value.real : static_cast<double>(value.integer));
  };
}

/// As text, which tells -0 from +0 and takes all NaNs as one.
std::string text_of(const Node& node, Scalar value) {
  if (!node.is_real) return std::to_string(value.integer);
  return std::isnan(value.real) ? "nan" : fmt::format("{:#}", value.real);
}

void compare(const Stencil& stencil, const Form& form, const Leaves& leaves, const Patch& patch) {
  auto cell = patch.first_cell(form.windows.warm_up);
  std::vector<Scalar> values(stencil.graph.size());
  for (const auto& results : walk(form, leaves, cell, cells_a_patch)) {
    const auto leaf = [&](const Node& node) {
      return patch(node, is_look_up(node.op) ? place_looked_up(node, values) : cell);
    };
    evaluate_cell(stencil.graph, stencil.compute_type, leaf, values);
    std::size_t i = 0;
    for (const auto& output : stencil.outputs) {
      for (const auto end = i + output.result_count; i < end; ++i) {
        const auto id = stencil.graph.results[i];
        const auto got = text_of(form.graph[form.graph.results.at(i)], results[i]);
        const auto expected = text_of(stencil.graph[id], values[id]);
        if (got != expected)
          fail(ErrorKind::failed, "'{}' is {}, not {}", output.name, got, expected);
      }
    }
    ++cell[stencil.along_axis()];
  }
}

void check_level(const Group& level, const Policy& policy, const Windows& windows,
                 std::uint64_t seed) {
  const bool is_split = policy.two_stages != 0;
  const auto& last = is_split ? *level.columns : level;
  const auto& lowered = last.lowered(policy).graph;
  const auto graph =
      policy.use_registers == 0 ? with_loops_unrolled(lowered, find_row_loops(lowered)) : lowered;
  const auto form = form_of(last, policy, graph, is_split ? last.windows(policy) : windows);
  for (int index = 0; index < patches; ++index) {
    const Patch patch(level.stencil, seed, index);
    const Leaves leaves = std::cref(patch);
    compare(level.stencil, form, is_split ? through_rows(*level.rows, policy, leaves) : leaves,
            patch);
  }
}

}  // namespace

Verdict check_form(const Group& group, const Policy& policy, std::uint64_t seed) {
  try {
    if (group.term) {
      for (const auto* part : {&group, group.term.get()})
        check_level(*part, {}, part->direct.windows, seed);
      return {};
    }
    for (int level = 0; level < group.level_count(); ++level) {
      check_level(
          group.level(level), policy,
          group.fuses(policy) ? windows_of_level(group, policy, level) : group.windows(policy),
          seed);
    }
  } catch (const std::exception& error) {
    return {Status::wrong, fmt::format("evaluated on the CPU, {}", error.what())};
  }
  return {};
}

}  // namespace stenciltune::core
