// One run of a wide window, folded into the totals of `count` cells that follow each other along
// it. `term(i)` is the first cell's `i`th, and so the next cell's `i - 1`th.
#pragma once

#include "wide_cells.cuh"
#include "wide_folds.cuh"

namespace stenciltune::kernel {

/// A term at a time. Each is loaded once, and stays in a ring of registers while cells need it.
template <Fold fold, class Held, int count, class TermAt, class WeightAt>
ST_FUNCTION void fold_in_order(Held (&totals)[count], int length, const TermAt& term,
                               const WeightAt& weight_at) {
  Held ring[count];
  ST_UNROLL
  for (int i = 0; i < count - 1; ++i) ring[i] = term(i);
  int done = 0;
  const auto take = [&](int tap) {
    ring[(tap + count - 1) % count] = term(done + tap + count - 1);
    const auto weight = weight_at(done + tap);
    ST_UNROLL
    for (int i = 0; i < count; ++i)
      totals[i] = Folding<fold, Held>::with(totals[i], ring[(tap + i) % count], weight);
  };
  ST_ROLLED
  for (; fold == Fold::weighted && done + count <= length; done += count) {
    ST_UNROLL
    for (int tap = 0; tap < count; ++tap) take(tap);
  }
  ST_UNROLL
  for (int tap = 0; tap < count - 1; ++tap) {
    if (done + tap >= length) break;
    take(tap);
  }
}

template <Fold fold, class Held, class TermAt>
ST_FUNCTION Held fold_of_terms(int first, int end, const TermAt& term) {
  Held total = term(first);
  ST_UNROLL_SOME
  for (int i = first + 1; i < end; ++i) total = Folding<fold, Held>::of(total, term(i));
  return total;
}

/// Each cell's sum is the one before, with a term more and a term less.
template <class Held, int count, class TermAt>
ST_FUNCTION void add_by_sliding(Held (&totals)[count], int length, const TermAt& term) {
  Held sum = fold_of_terms<Fold::sum, Held>(0, length, term);
  ST_UNROLL
  for (int i = 0; i < count; ++i) {
    if (i > 0) sum = sum + term(length + i - 1) - term(i - 1);
    totals[i] = totals[i] + sum;
  }
}

/// After van Herk: all cells share the middle of a run that is at least `count` long, and each adds
/// a suffix of the terms before that and a prefix of those after.
template <Fold fold, class Held, int count, class TermAt>
ST_FUNCTION void fold_from_middle(Held (&totals)[count], int length, const TermAt& term) {
  using F = Folding<fold, Held>;
  Held suffix = fold_of_terms<fold, Held>(count - 1, length, term);
  ST_UNROLL
  for (int i = count - 1; i >= 0; --i) {
    if (i < count - 1) suffix = F::of(suffix, term(i));
    totals[i] = F::of(totals[i], suffix);
  }
  Held prefix = F::start();
  ST_UNROLL
  for (int i = 1; i < count; ++i) {
    prefix = i == 1 ? term(length) : F::of(prefix, term(length + i - 1));
    totals[i] = F::of(totals[i], prefix);
  }
}

template <Fold fold, class Held, int count, class TermAt, class WeightAt>
ST_FUNCTION void fold_run(Held (&totals)[count], int length, const TermAt& term,
                          const WeightAt& weight_at) {
  if constexpr (fold == Fold::sum) {
    add_by_sliding(totals, length, term);
  } else if constexpr (fold == Fold::weighted) {
    fold_in_order<fold>(totals, length, term, weight_at);
  } else if (length < count) {
    fold_in_order<fold>(totals, length, term, weight_at);
  } else {
    fold_from_middle<fold>(totals, length, term);
  }
}

}  // namespace stenciltune::kernel
