#pragma once

#include <utility>

#include "stencil/model/graph.hpp"

namespace stenciltune::core {

/// Adds real arithmetic to a graph, and leaves out what constants decide. So a derivative that
/// is 0 whatever the data is the node `zero()`, and costs nothing.
class Algebra {
 public:
  explicit Algebra(Graph& graph) : graph_(graph) {}

  Graph& graph() const { return graph_; }
  NodeId zero() const { return graph_.real(0); }
  NodeId one() const { return graph_.real(1); }
  /// The condition that holds everywhere.
  NodeId always() const { return graph_.integer(1); }
  NodeId apply(Op op, std::vector<NodeId> operands) const {
    return graph_.apply(op, std::move(operands));
  }

  NodeId sum(NodeId a, NodeId b) const {
    if (are_constants(a, b)) return graph_.real(graph_[a].number + graph_[b].number);
    if (is(a, 0) || is(b, 0)) return is(a, 0) ? b : a;
    return apply(Op::add, {a, b});
  }

  NodeId product(NodeId a, NodeId b) const {
    if (is(a, 0) || is(b, 0)) return zero();
    if (are_constants(a, b)) return graph_.real(graph_[a].number * graph_[b].number);
    if (is(a, 1) || is(b, 1)) return is(a, 1) ? b : a;
    return apply(Op::multiply, {a, b});
  }

  NodeId quotient(NodeId a, NodeId b) const {
    if (are_constants(a, b)) return graph_.real(graph_[a].number / graph_[b].number);
    return is(a, 0) ? a : apply(Op::divide, {a, b});
  }

  NodeId negated(NodeId a) const { return product(graph_.real(-1), a); }

  NodeId multiply_add(NodeId weight, NodeId term, NodeId rest) const {
    if (is(rest, 0) || is(weight, 0) || is(weight, 1) || are_constants(weight, term))
      return sum(rest, product(weight, term));
    return is(term, 0) ? rest : apply(Op::fma, {weight, term, rest});
  }

  NodeId chosen(NodeId condition, NodeId a, NodeId b) const {
    return condition == always() || a == b ? a : apply(Op::select, {condition, a, b});
  }

  // Of conditions that are 0 or 1.
  NodeId both(NodeId a, NodeId b) const {
    if (a == always() || b == always()) return a == always() ? b : a;
    return a == b ? a : apply(Op::bit_and, {a, b});
  }
  NodeId either(NodeId a, NodeId b) const {
    if (a == always() || b == always()) return always();
    return a == b ? a : apply(Op::bit_or, {a, b});
  }
  NodeId fails(NodeId condition) const { return apply(Op::equal, {condition, graph_.integer(0)}); }

 private:
  bool are_constants(NodeId a, NodeId b) const {
    return graph_[a].op == Op::constant && graph_[b].op == Op::constant;
  }
  bool is(NodeId id, double value) const {
    return graph_[id].op == Op::constant && graph_[id].number == value;
  }

  Graph& graph_;
};

}  // namespace stenciltune::core
