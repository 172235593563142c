// The plain kernel of a wide window: each cell goes through all of its terms itself.
#pragma once

#include "wide_folds.cuh"
#include "wide_results.cuh"

namespace stenciltune::kernel {

template <class Stencil, class Term, class Wide, bool near_border>
ST_FUNCTION auto fold_plainly(const Launch<Stencil>& launch, Position at) {
  using Value = typename Wide::Value;
  const auto each_term = [&](const auto& visit) {
    Terms<Stencil, Term, Value>{launch}.template each<typename Wide::Runs, Wide::axis, near_border>(
        at, visit);
  };
  if constexpr (Wide::fold == Fold::rank) {
    // From the highest bit down, the largest key that no more than `rank` others are below.
    using K = Keys<Wide>;
    typename K::Key found = 0;
    bool has_nan = false;
    ST_ROLLED
    for (int bit = Wide::key_bits - 1; bit >= 0; --bit) {
      const auto tried = found | typename K::Key{1} << bit;
      int below = 0;
      each_term([&](Value term) {
        below += K::of(term) < tried ? 1 : 0;
        has_nan = has_nan || K::is_nan(term);
      });
      if (below <= Wide::rank) found = tried;
    }
    return has_nan ? K::nan() : K::value_of(found);
  } else {
    using F = Folding<Wide::fold, Folded<Wide>>;
    auto total = F::start();
    int index = 0;
    each_term([&](Value term) { total = F::with(total, term, Wide::weight(launch, index++)); });
    return static_cast<Value>(total);
  }
}

template <class Stencil, class Term, class Wide, class Policy>
ST_FUNCTION void wide_plain(const Launch<Stencil>& launch) {
  const Position at = thread_in_grid<Stencil>(launch.geometry);
  if (!is_before(at, launch.geometry.extent)) return;
  finish_cell(launch, at,
              window_is_inside<Term, Wide>(at, launch.geometry.extent)
                  ? fold_plainly<Stencil, Term, Wide, false>(launch, at)
                  : fold_plainly<Stencil, Term, Wide, true>(launch, at));
}

}  // namespace stenciltune::kernel
