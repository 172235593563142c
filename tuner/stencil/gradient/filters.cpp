#include "stencil/gradient/filters.hpp"

namespace stenciltune::core {
namespace {

/// Takes the sum along one axis out of a filter that repeats it, as `separable` does.
std::optional<Weights> split_off(const Algebra& algebra, Filter& filter, std::size_t axis) {
  Weights inner;
  Filter outer;
  for (auto [offset, factors] : filter) {
    Offset along{};
    auto rest = offset;
    std::swap(along[axis], rest[axis]);
    const auto last = factors.empty() ? algebra.one() : factors.back();
    if (!factors.empty()) factors.pop_back();
    if (inner.try_emplace(along, last).first->second != last ||
        outer.try_emplace(rest, factors).first->second != factors)
      return std::nullopt;
  }
  if (inner.size() * outer.size() != filter.size()) return std::nullopt;
  filter = std::move(outer);
  return inner;
}

}  // namespace

NodeId product_of(const Algebra& algebra, const std::vector<NodeId>& factors) {
  auto product = algebra.one();
  for (const auto factor : factors) product = algebra.product(product, factor);
  return product;
}

std::array<Sides, 3> borders_of_transpose(const ImageSpec& source) {
  auto borders = source.borders;
  for (auto& sides : borders) {
    if (sides.low != Border::wrap) sides = {Border::constant, Border::constant};
  }
  return borders;
}

std::vector<Weights> factorized(const Algebra& algebra, Filter filter) {
  std::vector<Weights> passes;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    auto inner = split_off(algebra, filter, axis);
    if (!inner) break;
    passes.push_back(std::move(*inner));
  }
  auto& rest = passes.emplace_back();
  for (const auto& [offset, factors] : filter) rest[offset] = product_of(algebra, factors);
  return passes;
}

}  // namespace stenciltune::core
