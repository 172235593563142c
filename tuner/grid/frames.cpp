#include "grid/frames.hpp"

#include <algorithm>

namespace stenciltune::core {
namespace {

Cover widened(const Split& split, std::size_t axis, Interval cells, std::int64_t depth) {
  if (!split.is_cut(axis)) return {cells};
  const auto whole = split.whole()[axis];
  const Interval wide{cells.first - depth, cells.end + depth};
  if (!split.is_ring(axis) || (wide.first >= 0 && wide.end <= whole))
    return {{std::max<std::int64_t>(wide.first, 0), std::min(wide.end, whole)}};
  if (wide.length() >= whole) return {{0, whole}};
  const auto turn = wide.first < 0 ? whole : 0;
  return {{0, wide.end + turn - whole}, {wide.first + turn, whole}};
}

std::int64_t place_in(const Cover& held, std::int64_t cell) {
  return held.size() > 1 && cell >= held[1].first ? held[0].length() + cell - held[1].first
                                                  : cell - held[0].first;
}

/// Each box that has one interval of each axis.
std::vector<Region> regions_in(const std::array<Cover, 3>& covers) {
  std::vector<Region> regions;
  for (const auto& z : covers[2]) {
    for (const auto& y : covers[1]) {
      for (const auto& x : covers[0]) regions.push_back({x, y, z});
    }
  }
  return regions;
}

}  // namespace

Size Frame::size() const {
  host::Extent extent{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    for (const auto& interval : held[axis]) extent[axis] += interval.length();
  }
  return to_size(extent);
}

host::Extent Frame::place_of(const Region& cells) const {
  return {place_in(held[0], cells[0].first), place_in(held[1], cells[1].first),
          place_in(held[2], cells[2].first)};
}

PartPlacement Frame::placement(const host::Extent& whole) const {
  PartPlacement placement;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto& own = held[axis];
    const auto first = place_of(right)[axis];
    placement[axis] = {whole[axis],     own[0].first,
                       own[0].length(), own.size() > 1 ? own[1].first - own[0].end : 0,
                       first,           first + right[axis].length()};
  }
  return placement;
}

std::vector<Frame> frames_of(const Split& split, int rank, int steps) {
  const auto part = split.part_of(rank);
  std::vector<Frame> frames{{{{{part[0]}, {part[1]}, {part[2]}}}, part}};
  auto rest = part;
  const auto take_rim = [&](std::size_t axis, Interval cells) {
    Frame rim{{}, rest};
    rim.right[axis] = cells;
    if (cell_count(size_of(rim.right)) == 0) return;
    for (std::size_t each = 0; each < 3; ++each)
      rim.held[each] = widened(split, each, rim.right[each], steps * split.halo(each).depth);
    frames.push_back(std::move(rim));
  };
  for (std::size_t axis = 3; axis-- > 0;) {
    if (!split.is_cut(axis)) continue;
    const auto depth = steps * split.halo(axis).depth;
    auto inner = part[axis];
    if (inner.first > 0 || split.is_ring(axis)) inner.first += depth;
    if (inner.end < split.whole()[axis] || split.is_ring(axis))
      inner.end = std::max(inner.first, inner.end - depth);
    take_rim(axis, {part[axis].first, inner.first});
    take_rim(axis, {inner.end, part[axis].end});
    rest[axis] = inner;
  }
  frames[0].right = rest;
  return frames;
}

std::vector<Transfer> transfers_between(const Stencil& stencil, const Split& split, int giver,
                                        int taker, int steps) {
  const auto frames = frames_of(split, taker, steps);
  std::vector<Transfer> transfers;
  for (std::size_t input = 0; input < stencil.inputs.size(); ++input) {
    const auto& image = stencil.inputs[input];
    for (std::size_t frame = 1; frame < frames.size() && !image.is_table(); ++frame) {
      std::array<Cover, 3> needed;
      for (std::size_t axis = 0; axis < 3; ++axis) {
        const auto& halo = split.halo(axis);
        const auto depth = image.axes[axis] ? (steps - 1) * halo.depth + halo.of_input[input] : 0;
        needed[axis] = widened(split, axis, frames[frame].right[axis], depth);
      }
      for (const auto& region : regions_in(needed)) {
        if (const auto cells = common_part(region, split.part_of(giver)))
          transfers.push_back({frame, input, *cells});
      }
    }
  }
  return transfers;
}

}  // namespace stenciltune::core
