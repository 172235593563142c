#include "stencil/gradient/derivatives.hpp"

#include "base/error.hpp"

namespace stenciltune::core {
namespace {

/// Of a node that is one of its operands, the first of those that equal it gets it all.
std::vector<Derivative> to_first_equal(const Algebra& algebra, NodeId id,
                                       const std::vector<NodeId>& operands, Derivative rest) {
  std::vector<Derivative> shares;
  for (const auto operand : std::span(operands).first(operands.size() - 1)) {
    const auto is_it = algebra.apply(Op::equal, {operand, id});
    shares.push_back({rest.value, algebra.both(rest.is_live, is_it)});
    rest.is_live = algebra.both(rest.is_live, algebra.fails(is_it));
  }
  shares.push_back(rest);
  return shares;
}

std::vector<NodeId> smooth_derivatives(const Algebra& algebra, NodeId id, const Node& node,
                                       NodeId own) {
  const auto a = node.operands.front();
  const auto b = node.operands.size() > 1 ? node.operands[1] : a;
  const auto times = [&](NodeId factor) { return algebra.product(own, factor); };
  const auto square = [&](NodeId value) { return algebra.product(value, value); };
  const auto is_below = [&](NodeId low, NodeId high) {
    return algebra.apply(Op::less, {low, high});
  };
  switch (node.op) {
    case Op::add: return {own, own};
    case Op::subtract: return {own, algebra.negated(own)};
    case Op::negate: return {algebra.negated(own)};
    case Op::multiply: return {times(b), times(a)};
    case Op::fma: return {times(b), times(a), own};
    case Op::divide: {
      const auto share = algebra.quotient(own, b);
      return {share, algebra.negated(algebra.product(share, id))};
    }
    case Op::modulo:  // By 0, it is 0.
      return {algebra.chosen(algebra.fails(b), algebra.zero(), own),
              algebra.negated(times(algebra.apply(Op::floor_divide, {a, b})))};
    case Op::absolute: {
      const auto zero = algebra.zero();
      return {algebra.chosen(is_below(a, zero), algebra.negated(own),
                             algebra.chosen(is_below(zero, a), own, zero))};
    }
    case Op::sqrt: return {algebra.quotient(own, algebra.sum(id, id))};
    case Op::exp: return {times(id)};
    case Op::log: return {algebra.quotient(own, a)};
    case Op::sin: return {times(algebra.apply(Op::cos, {a}))};
    case Op::cos: return {algebra.negated(times(algebra.apply(Op::sin, {a})))};
    case Op::tanh: return {times(algebra.apply(Op::subtract, {algebra.one(), square(id)}))};
    case Op::atan2: {
      const auto share = algebra.quotient(own, algebra.sum(square(a), square(b)));
      return {algebra.product(share, b), algebra.negated(algebra.product(share, a))};
    }
    default: fail(ErrorKind::failed, "operation {} has no derivative", static_cast<int>(node.op));
  }
}

}  // namespace

NodeId value_of(const Algebra& algebra, const Derivative& derivative) {
  return algebra.chosen(derivative.is_live, derivative.value, algebra.zero());
}

Derivative sum_of(const Algebra& algebra, const Derivative& a, const Derivative& b) {
  if (a.is_live == b.is_live) return {algebra.sum(a.value, b.value), a.is_live};
  return {algebra.sum(value_of(algebra, a), value_of(algebra, b)),
          algebra.either(a.is_live, b.is_live)};
}

std::string name_of_jump(const Node& node) {
  switch (node.op) {
    case Op::floor: return "floor()";
    case Op::round: return "round()";
    case Op::trunc:
    case Op::to_integer: return "trunc() or int()";
    case Op::floor_divide: return "//";
    default: return is_comparison(node.op) ? "a comparison" : "";
  }
}

std::vector<Derivative> operand_derivatives(const Algebra& algebra, NodeId id,
                                            const Derivative& own) {
  const auto node = algebra.graph()[id];
  if (node.op == Op::minimum || node.op == Op::maximum || node.op == Op::median)
    return to_first_equal(algebra, id, node.operands, own);
  if (node.op == Op::select) {
    const auto is_false = algebra.fails(node.operands[0]);
    return {{algebra.zero(), own.is_live},
            {own.value, algebra.both(own.is_live, algebra.fails(is_false))},
            {own.value, algebra.both(own.is_live, is_false)}};
  }
  std::vector<Derivative> shares;
  for (const auto value : smooth_derivatives(algebra, id, node, own.value))
    shares.push_back({value, own.is_live});
  return shares;
}

}  // namespace stenciltune::core
