#include "stencil/lower/walk.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "stencil/lower/packed_value.hpp"

namespace stenciltune::core {
namespace {

class Walker {
 public:
  Walker(const Form& form, const Leaves& leaves)
      : form_(form),
        graph_(form.graph),
        leaves_(leaves),
        axis_(form.stencil.along_axis()),
        now_(graph_.size()),
        before_(graph_.size()) {}

  /// The first slice that matters: with nothing to carry, the warm-up only loads.
  int first_slice() const {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (graph_[id].op == Op::previous) return 0;
    }
    return form_.windows.warm_up;
  }

  /// `slice` counts from the start of the warm-up.
  void compute(const Cell& cell, int slice) {
    std::swap(now_, before_);
    for (NodeId id = 0; id < graph_.size(); ++id) {
      now_.is_known[id] = is_known(graph_[id], slice) ? 1 : 0;
      if (now_.is_known[id] != 0) now_.values[id] = checked_value(id, cell);
    }
  }

  std::vector<Scalar> results() const {
    std::vector<Scalar> values;
    for (const auto id : graph_.results) {
      if (now_.is_known[id] == 0)
        fail(ErrorKind::failed, "a result needs a value that its thread does not hold");
      values.push_back(now_.values[id]);
    }
    return values;
  }

 private:
  struct Values {
    explicit Values(NodeId count) : values(count), is_known(count) {}
    std::vector<Scalar> values;
    std::vector<char> is_known;
  };

  static bool holds(const Box& box, const Offset& offset) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (offset[axis] < box.low[axis] || offset[axis] > box.high[axis]) return false;
    }
    return true;
  }

  bool is_loaded(const Node& read, int slice) const {
    const auto& box = form_.windows.reads.at(read.integer);
    const auto& halo = form_.windows.halo_reads.at(read.integer);
    const auto& sides = form_.windows.side_reads.at(read.integer);
    return holds(box, read.offset) &&
           (read.offset[form_.stencil.across_axis()] == 0 ||
            (sides && holds(*sides, read.offset))) &&
           (read.offset[0] == 0 || (halo && holds(*halo, read.offset))) &&
           slice >= box.high[axis_] - read.offset[axis_];
  }

  bool is_known(const Node& node, int slice) const {
    if (node.op == Op::read) return is_loaded(node, slice);
    const auto& known = (node.op == Op::previous ? before_ : now_).is_known;
    return std::all_of(node.operands.begin(), node.operands.end(),
                       [&](NodeId operand) { return known[operand] != 0; });
  }

  Scalar checked_value(NodeId id, const Cell& cell) const {
    const auto& node = graph_[id];
    const auto type = form_.stencil.compute_type;
    if (is_leaf(node))
      return leaf_value(
          node, leaves_(node, is_look_up(node.op) ? place_looked_up(node, now_.values) : cell),
          type);
    const auto value = node.op == Op::previous ? before_.values[node.operands[0]]
                                               : computed_value(graph_, node, now_.values, type);
    if (node.is_real) return value;
    if (value.integer < node.range.low || value.integer > node.range.high) {
      fail(ErrorKind::failed, "{} is outside its range of {} to {}", value.integer, node.range.low,
           node.range.high);
    }
    if (!form_.holdings.empty() && form_.holdings[id] == Holding::packed &&
        !packs_exactly(node, now_.values, value.integer))
      fail(ErrorKind::failed, "{} comes out wrong in a 16-bit lane", value.integer);
    return value;
  }

  const Form& form_;
  const Graph& graph_;
  const Leaves& leaves_;
  std::size_t axis_;
  Values now_;
  Values before_;
};

}  // namespace

std::vector<std::vector<Scalar>> walk(const Form& form, const Leaves& leaves, Cell first,
                                      int count) {
  const int warm_up = form.windows.warm_up;
  const auto axis = form.stencil.along_axis();
  Walker walker(form, leaves);
  std::vector<std::vector<Scalar>> results;
  for (int slice = walker.first_slice(); slice < warm_up + count; ++slice) {
    auto cell = first;
    cell[axis] += slice - warm_up;
    walker.compute(cell, slice);
    if (slice >= warm_up) results.push_back(walker.results());
  }
  return results;
}

}  // namespace stenciltune::core
