#include "stencil/model/arithmetic.hpp"

#include <algorithm>
#include <cmath>

#include "expr/operators.hpp"
#include "templates/trigonometry.cuh"

namespace stenciltune::core {
namespace {

template <class T>
bool compare(Op op, T a, T b) {
  if (op == Op::less) return a < b;
  if (op == Op::less_equal) return a <= b;
  return (a == b) == (op == Op::equal);
}

std::int64_t on_integers(Op op, std::int64_t a, std::int64_t b) {
  switch (op) {
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::floor_divide: return b == 0 ? 0 : floor_quotient(a, b);
    case Op::modulo: return b == 0 ? 0 : floor_remainder(a, b);
    case Op::shift_right: return a >> b;
    case Op::scale: return static_cast<std::uint32_t>(a * b) >> 16;
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::minimum: return std::min(a, b);
    case Op::maximum: return std::max(a, b);
    case Op::negate: return -a;
    case Op::absolute: return std::abs(a);
    default: return compare(op, a, b) ? 1 : 0;
  }
}

template <class Real>
Real on_reals(Op op, Real a, Real b) {
  switch (op) {
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::divide: return a / b;
    case Op::floor_divide: return kernel::real_floor_divide(a, b);
    case Op::modulo: return kernel::real_modulo(a, b);
    case Op::minimum: return kernel::portable_minimum(a, b);
    case Op::maximum: return kernel::portable_maximum(a, b);
    case Op::negate: return -a;
    case Op::absolute: return std::fabs(a);
    case Op::sqrt: return std::sqrt(a);
    case Op::exp: return kernel::real_exp(a);
    case Op::log: return kernel::real_log(a);
    case Op::sin: return kernel::real_sin(a);
    case Op::cos: return kernel::real_cos(a);
    case Op::tanh: return kernel::real_tanh(a);
    case Op::atan2: return kernel::real_atan2(a, b);
    case Op::trunc: return std::trunc(a);
    case Op::floor: return std::floor(a);
    default: return std::nearbyint(a);
  }
}

Scalar median_of(const Node& node, std::span<const Scalar> values) {
  std::vector<Scalar> sorted;
  sorted.reserve(node.operands.size());
  for (const auto id : node.operands) {
    if (node.is_real && std::isnan(values[id].real)) return values[id];
    sorted.push_back(values[id]);
  }
  const auto middle = sorted.begin() + std::ssize(sorted) / 2 + node.integer;
  std::nth_element(sorted.begin(), middle, sorted.end(), [&](Scalar a, Scalar b) {
    if (!node.is_real) return a.integer < b.integer;
    return a.real < b.real || (a.real == b.real && std::signbit(a.real) && !std::signbit(b.real));
  });
  return *middle;
}

template <class Real>
Real real_value(const Node& node, std::span<const Scalar> values) {
  const auto& in = node.operands;
  const auto real = [&](NodeId id) { return static_cast<Real>(values[id].real); };
  switch (node.op) {
    case Op::constant: return static_cast<Real>(node.number);
    case Op::to_real: return static_cast<Real>(values[in[0]].integer);
    case Op::fma: return std::fma(real(in[0]), real(in[1]), real(in[2]));
    default: return on_reals(node.op, real(in.front()), real(in.back()));
  }
}

}  // namespace

Scalar computed_value(const Graph& graph, const Node& node, std::span<const Scalar> values,
                      ElementType compute_type) {
  const auto& in = node.operands;
  if (node.op == Op::select) return values[in[values[in[0]].integer != 0 ? 1 : 2]];
  if (node.op == Op::median) return median_of(node, values);
  if (node.is_real) {
    return {.real = compute_type == ElementType::float64 ? real_value<double>(node, values)
                                                         : real_value<float>(node, values)};
  }
  if (node.op == Op::constant) return {node.integer};
  if (node.op == Op::to_integer)
    return {static_cast<std::int64_t>(rounded_to(ElementType::int32, values[in[0]].real))};
  if (graph[in[0]].is_real)
    return {compare(node.op, values[in[0]].real, values[in[1]].real) ? 1 : 0};
  return {on_integers(node.op, values[in.front()].integer, values[in.back()].integer)};
}

}  // namespace stenciltune::core
