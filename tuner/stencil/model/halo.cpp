#include "stencil/model/halo.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace stenciltune::core {
namespace {

/// The job's cells that one pixel covers, or 1.
std::int64_t cells_a_pixel(const ImageSpec& image, std::size_t axis) {
  return std::int64_t{1} << std::max(0, -image.scale[axis]);
}

/// For each input and stage, how far past a part it is needed. It notes their borders in `halo`.
std::vector<std::int64_t> depths_needed(const Stencil& stencil, std::size_t axis, AxisHalo& halo) {
  std::vector<std::int64_t> depths(stencil.readable_images());
  const auto add_reads = [&](const Graph& graph, std::int64_t readers) {
    for (const auto& [index, box] : boxes_by_image(graph)) {
      const auto& image = stencil.image(index);
      const auto unit = cells_a_pixel(image, axis);
      const std::int64_t pixels = image.axes[axis] ? std::max(-box.low[axis], box.high[axis]) : 0;
      const auto cells =
          divide_up(pixels * unit, std::int64_t{1} << std::max(0, image.scale[axis]));
      depths[index] = std::max(depths[index], round_up(readers, unit) + cells);
      if (pixels > 0)
        (image.has_border(axis, Border::wrap) ? halo.wrapping : halo.bordered) = image.name;
    }
  };
  add_reads(stencil.graph, 0);
  for (auto stage = stencil.stages.size(); stage-- > 0;)
    add_reads(stencil.stages[stage].graph, depths[stencil.inputs.size() + stage]);
  return depths;
}

AxisHalo halo_along(const Stencil& stencil, std::size_t axis) {
  AxisHalo halo;
  auto depths = depths_needed(stencil, axis, halo);
  for (std::size_t i = 0; i < depths.size() + stencil.outputs.size(); ++i) {
    const auto& image = stencil.image(i);
    if (cells_a_pixel(image, axis) > halo.multiple) {
      halo.multiple = cells_a_pixel(image, axis);
      halo.coarsest = image.name;
    }
  }
  for (auto& depth : depths) depth = round_up(depth, halo.multiple);
  halo.depth = std::ranges::max(depths);
  if (stencil.is_interior[axis])
    halo.depth =
        std::max<std::int64_t>({halo.depth, -stencil.margin.low[axis], stencil.margin.high[axis]});
  depths.resize(stencil.inputs.size());
  halo.of_input = std::move(depths);
  return halo;
}

}  // namespace

void AxisHalo::check_cut(std::size_t axis, std::int64_t cell) const {
  if (cell % multiple == 0) return;
  refuse(
      "the Scale of '{}' cannot be kept: parts would meet at {} = {}, which is no multiple of {}",
      coarsest, coordinate_names[axis], cell, multiple);
}

Halos halos_of(const Stencil& stencil) {
  return {halo_along(stencil, 0), halo_along(stencil, 1), halo_along(stencil, 2)};
}

}  // namespace stenciltune::core
