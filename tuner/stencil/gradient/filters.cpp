#include "stencil/gradient/filters.hpp"

#include <algorithm>

#include "stencil/model/dense_image.hpp"

namespace stenciltune::core {
namespace {

using Weights = std::map<Offset, NodeId>;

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

/// Sums that give the filter when each is applied to the one before.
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

/// Whether the cell that is being computed is this one of `count`, or as far from the nearer edge.
NodeId is_at(const Algebra& algebra, std::size_t axis, std::int64_t cell, std::int64_t count) {
  auto& graph = algebra.graph();
  const auto here = graph.coordinate(static_cast<Coordinate>(axis));
  if (2 * cell < count) return graph.apply(Op::equal, {here, graph.integer(cell)});
  const auto extent = graph.coordinate(static_cast<Coordinate>(3 + axis));
  return graph.apply(Op::equal,
                     {graph.apply(Op::subtract, {extent, here}), graph.integer(count - cell)});
}

Weights transposed_along(const Algebra& algebra, const Weights& weights, std::size_t axis,
                         Sides sides, std::int64_t extent) {
  int reach = 0;
  for (const auto& [offset, weight] : weights) reach = std::max(reach, std::abs(offset[axis]));
  const auto count = std::min(extent, wide_extent_for(reach));
  const bool shows_cells_again = sides.low != Border::wrap && sides.low != Border::interior;
  Weights flipped;
  std::map<Offset, std::map<std::int64_t, NodeId>> further;  // By the cell that gets it.
  for (const auto& [offset, weight] : weights) {
    auto back = offset;
    back[axis] = -offset[axis];
    flipped[back] = weight;
    for (std::int64_t reader = 0; shows_cells_again && reader < count; ++reader) {
      const auto found = through_border(sides, reader + offset[axis], count);
      if (found < 0 || found == reader + offset[axis]) continue;
      back[axis] = static_cast<int>(reader - found);
      auto& total = further[back].try_emplace(found, algebra.zero()).first->second;
      total = algebra.sum(total, weight);
    }
  }
  for (const auto& [offset, by_cell] : further) {
    auto& weight = flipped.try_emplace(offset, algebra.zero()).first->second;
    const auto usual = weight;
    for (const auto& [cell, more] : by_cell)
      weight = algebra.chosen(is_at(algebra, axis, cell, count), algebra.sum(usual, more), weight);
  }
  return flipped;
}

NodeId weighted_sum(const Algebra& algebra, std::span<const Weights> passes, const Offset& at,
                    const std::function<NodeId(Offset)>& read) {
  if (passes.empty()) return read(at);
  // Row by row, in which order a kernel can add each term as soon as it is loaded.
  std::map<Offset, NodeId> by_row;
  for (const auto& [o, weight] : passes.back()) by_row[{o[2], o[1], o[0]}] = weight;
  auto total = algebra.zero();
  for (const auto& [o, weight] : by_row) {
    const auto term = weighted_sum(algebra, passes.first(passes.size() - 1),
                                   {at[0] + o[2], at[1] + o[1], at[2] + o[0]}, read);
    total = algebra.multiply_add(weight, term, total);
  }
  return total;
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

NodeId transposed(const Algebra& algebra, const Filter& filter, const ImageSpec& source,
                  const host::Extent& extent, const std::function<NodeId(Offset)>& read) {
  auto passes = factorized(algebra, filter);
  for (auto& weights : passes) {
    for (std::size_t axis = 0; axis < 3; ++axis)
      weights = transposed_along(algebra, weights, axis, source.borders[axis], extent[axis]);
  }
  return weighted_sum(algebra, passes, {}, read);
}

}  // namespace stenciltune::core
