// The members of `Stencil` that are for a part of a grid.
#include <bit>

#include "api/state.hpp"
#include "runtime/context.hpp"
#include "stencil/lower/part.hpp"
#include "stencil/model/halo.hpp"
#include "stencil/model/total.hpp"

namespace stenciltune {
namespace {

/// `held` are the cells of the views.
core::AxisPlacement checked_placement(const GridPart& part, std::size_t axis, std::int64_t held,
                                      const core::AxisHalo& halo, int steps) {
  const auto whole = core::extent_of(part.whole)[axis];
  const auto first = part.first[axis], before = part.before[axis], after = part.after[axis];
  const auto* name = core::coordinate_names[axis];
  if (std::min({first, before, after}) < 0 || std::max({first, before, after}) > whole ||
      before + after >= held || first + held - before - after > whole) {
    core::refuse(
        "along {}, views of {} cells with halos of {} and {} are no part from {} on of a grid of "
        "{}",
        name, held, before, after, first, whole);
  }
  const auto origin = first - before;
  const core::AxisPlacement placement{whole, origin, 0, 0, before, held - after};
  if (origin == 0 && held == whole) return placement;
  for (const auto& [depth, beyond] : {std::pair{before, -origin}, {after, origin + held - whole}}) {
    if (beyond > 0 && !halo.wraps())
      core::refuse("along {}, a halo reaches past the grid's edge, which does not wrap", name);
    if ((beyond != 0 || halo.wraps()) && depth < steps * halo.depth) {
      core::refuse("along {}, a halo of {} is too thin: {} step(s) need {}", name, depth, steps,
                   steps * halo.depth);
    }
    if (beyond > 0 && !halo.bordered.empty()) {
      core::refuse(
          "along {}, '{}' wraps and '{}' does not, so no halo can reach past the grid's edge", name,
          halo.wrapping, halo.bordered);
    }
  }
  for (const auto cut : {origin, first, origin + held - after, origin + held}) {
    if (cut != whole || halo.wraps()) halo.check_cut(axis, cut);
  }
  if (halo.wraps()) halo.check_cut(axis, whole);
  return placement;
}

}  // namespace

void Stencil::find_halo(int steps, GridHalo& halo) const {
  const auto& stencil = state_->model(0);
  const auto halos = core::halos_of(stencil);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    halo.depth[axis] = core::checked_steps(stencil, steps) * halos[axis].depth;
    halo.multiple[axis] = halos[axis].multiple;
    halo.wraps[axis] = halos[axis].wraps();
  }
}

void Stencil::launch_part(const GridPart& part, Views inputs, Views outputs, void* stream,
                          const LaunchOptions& options, const LaunchExtras& extras) const {
  const auto& variant = state_->part_of(state_->variant_for(inputs, outputs));
  const auto& stencil = variant.stencil->stencil();
  const core::BoundImages images(variant.stencil->pipeline(), inputs, outputs, options, extras,
                                 true);
  const auto& job = images.job();
  core::check_size(part.whole);
  core::check_size(stencil, part.whole);
  const auto halos = core::halos_of(stencil);
  core::PartPlacement placement;
  for (std::size_t axis = 0; axis < 3; ++axis)
    placement[axis] =
        checked_placement(part, axis, core::extent_of(job.size)[axis], halos[axis], job.steps);
  auto placed = options;
  placed.arguments = core::with_placement(stencil, placement, options.arguments);
  const core::ContextScope context(images.device(static_cast<CUstream>(stream)));
  state_->launcher(variant, job, context.device())
      ->enqueue([&](std::size_t slot) { return images.place(slot); },
                {job.steps, images.first_step(), true}, static_cast<CUstream>(stream), placed);
}

void Stencil::combine(const std::string& name, const PartialTotal* parts, std::size_t count,
                      void* value) const {
  const auto& image = core::image_named(state_->model(0), name);
  if (!image.is_reduction()) core::refuse("'{}' is not a reduction", name);
  core::Total total(image);
  for (std::size_t i = 0; i < count; ++i) total.add(std::bit_cast<kernel::PartialTotal>(parts[i]));
  total.store(static_cast<char*>(value));
}

}  // namespace stenciltune
