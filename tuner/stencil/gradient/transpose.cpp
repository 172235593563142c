#include "stencil/gradient/transpose.hpp"

#include <algorithm>

#include "stencil/gradient/windows.hpp"
#include "stencil/model/dense_image.hpp"

namespace stenciltune::core {
namespace {

/// Up to here, it is cheaper to list the weights of each cell near a mirror than to read through
/// it.
constexpr int longest_listed_reach = 2;
/// A longer sum is a stage of its own, and so the graph grows only with a window's sides.
constexpr std::size_t longest_joined_sum = 16;

int reach_of(const Weights& weights, std::size_t axis) {
  int reach = 0;
  for (const auto& [offset, weight] : weights) reach = std::max(reach, std::abs(offset[axis]));
  return reach;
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
  const auto count = std::min(extent, wide_extent_for(reach_of(weights, axis)));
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

/// Adds the reads that a mirror sent back to this cell. They came from the cells that it shows at
/// the same offsets, so those keep their weights.
void add_mirrored(const Algebra& algebra, Weights& flipped, const Weights& weights,
                  std::size_t axis, Sides sides) {
  auto& graph = algebra.graph();
  const auto here = graph.coordinate(static_cast<Coordinate>(axis));
  const auto extent = graph.coordinate(static_cast<Coordinate>(3 + axis));
  const auto left =
      graph.apply(Op::subtract, {graph.apply(Op::subtract, {extent, here}), graph.integer(1)});
  for (const auto& [offset, weight] : weights) flipped.try_emplace(offset, algebra.zero());
  for (auto& [offset, usual] : flipped) {
    const auto border = offset[axis] < 0 ? sides.low : sides.high;
    if (offset[axis] == 0 || !kernel::mirrors(border)) continue;
    const auto compared = [&, room = offset[axis] < 0 ? here : left](Op op, int distance) {
      return graph.apply(op, {room, graph.integer(distance)});
    };
    const int distance = std::abs(offset[axis]);
    auto past = weights.contains(offset) ? weights.at(offset) : algebra.zero();
    if (border == Border::reflect101) {  // The edge is its own image, and is shown no other time.
      usual = algebra.chosen(compared(Op::equal, distance), algebra.sum(usual, past), usual);
      past = algebra.chosen(compared(Op::equal, 0), algebra.zero(), past);
    }
    usual = algebra.chosen(compared(Op::less, distance), past, usual);
  }
}

/// Returns the borders through which the transposed passes must read.
std::array<Sides, 3> transpose(const Algebra& algebra, std::vector<Weights>& passes,
                               const ImageSpec& source, const host::Extent& extent) {
  auto borders = borders_of_transpose(source);
  for (auto& weights : passes) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const int reach = reach_of(weights, axis);
      auto listed = source.borders[axis];
      auto through = borders_of_transpose(source)[axis];
      if (reach > longest_listed_reach && extent[axis] >= wide_extent_for(reach)) {
        if (kernel::mirrors(listed.low)) std::swap(listed.low, through.low);
        if (kernel::mirrors(listed.high)) std::swap(listed.high, through.high);
        borders[axis] = through;
      }
      auto flipped = transposed_along(algebra, weights, axis, listed, extent[axis]);
      if (kernel::mirrors(through.low) || kernel::mirrors(through.high))
        add_mirrored(algebra, flipped, weights, axis, through);
      weights = std::move(flipped);
    }
  }
  return borders;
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

NodeId transposed(Workshop& shop, const Filter& filter, const ImageSpec& source,
                  const host::Extent& extent, const ImageValue& derivative) {
  const auto& algebra = shop.algebra();
  auto passes = factorized(algebra, filter);
  const auto borders = transpose(algebra, passes, source, extent);
  auto value = derivative.node;
  if (filter.size() == 1 && filter.contains({}))
    return weighted_sum(algebra, passes, {}, [&](Offset) { return value; });

  const auto apply = [&](std::span<const Weights> sums) {
    const int image = shop.stored({value}, derivative.channels, source.scale, borders);
    const auto is_constant = [&](const auto& entry) {
      return algebra.graph()[entry.second].op == Op::constant;
    };
    if (sums[0].size() > longest_joined_sum && std::ranges::all_of(sums[0], is_constant))
      return wide_sum(algebra.graph(), shop.read(image), sums[0]);
    return weighted_sum(algebra, sums, {}, [&](Offset at) { return shop.read(image, at); });
  };
  if (std::ranges::all_of(passes, [](const auto& sum) { return sum.size() <= longest_joined_sum; }))
    return apply(passes);
  for (const auto& weights : passes) {
    const bool only_scales = weights.size() == 1 && weights.contains({});
    value = only_scales ? algebra.product(weights.at({}), value) : apply({&weights, 1});
  }
  return value;
}

}  // namespace stenciltune::core
