// Several levels of stages, or several steps, in one pass over memory. A warp streams down a strip,
// and computes a tile of each level a little behind the levels that feed it. Halos come from
// neighbouring lanes. The lanes at a warp's ends go stale one halo a level, so warps overlap.
//
// Here a stencil has `level_count` functors, `Level<i>`, which share its windows. A level names the
// `windows` that it reads, and for each output the window that it `fills` and the image that it
// `stores`, or -1. Its cells are `ahead` of the last level's, and each step is `lead` ahead of the
// next. Windows reach as far as `watched`, on the axes where an edge needs care.
#pragma once

#include "exchange.cuh"
#include "feed.cuh"
#include "mend.cuh"
#include "store.cuh"

namespace stenciltune::kernel {

template <class Stencil, class Policy>
struct FusedLevels {
  template <int level>
  using Level = typename Stencil::template Level<level>;
  template <int level>
  using CellsOf = Cells<Stencil, Level<level>, Policy, Policy::along>;
  static constexpr int step_count = Policy::fused_steps, last_level = Stencil::level_count - 1;
  static constexpr int lag =
      (step_count - 1) * Stencil::lead;  // Of the last step behind the first.

  struct Step {
    Windows<Stencil, Policy, Policy::along> windows;
    PerImage<CellsOf, Stencil::level_count> levels;
  };

  const Launch<Stencil>& launch;
  Totals<Stencil, step_count>& totals;
  Step steps[step_count];
  int half_in_use;  // Of the exchange, in bytes.

  /// The output that feeds `input` in the next fused step, or -1.
  template <int input, int output = 0>
  static ST_CONSTEXPR int feeder() {
    if constexpr (step_count == 1 || output == Stencil::output_count) {
      return -1;
    } else {
      constexpr bool feeds = Stencil::outputs[output].feeds == input;
      return feeds ? output : feeder<input, output + 1>();
    }
  }

  /// With fewer steps left than are fused, the first ones pass their inputs on unchanged.
  ST_FUNCTION int skipped_steps() const {
    return step_count == 1 ? 0 : step_count - launch.geometry.step_count;
  }

  /// Gives a window its halos. Unless it was loaded, it needs its borders too.
  template <bool is_at_edge, class W>
  ST_FUNCTION void complete(W& window, bool is_computed, Position at, Exchange<Policy>& exchange) {
    const Position extent = launch.geometry.extent;
    if (is_computed) exchange.take(window);
    if constexpr (is_at_edge) {
      if constexpr (Exchange<Policy>::template serves<W>) {
        if (is_computed) mend_rows<Policy>(window, at, extent);
      }
      if (is_computed) mend_slices<Policy>(window, at, extent);
    }
    // Just before they are used, so that a star holds none from one tile to the next.
    window.for_each_halo_row([](auto& row) { row.shuffle_halos(true, true); });
    if constexpr (is_at_edge) {
      if (is_computed) mend_columns(window, at, extent);
    }
  }

  template <class W, class Rows>
  static ST_FUNCTION void take_results(W& window, const Rows& results) {
    ST_UNROLL
    for (int i = 0; i < Policy::along * Policy::across; ++i) {
      const int across = i % Policy::across, along = i / Policy::across;
      window.row(across, W::lead + along).take_run(results.rows[along][across]);
    }
  }

  template <int level, bool is_at_edge>
  ST_FUNCTION void compute_level(int step, Position at, Exchange<Policy>& exchange) {
    auto& windows = steps[step].windows;
    auto& cells = steps[step].levels.template at<level>();
#ifdef ST_TRACED
    emulator::use_and_change(&steps[step]);
#else
    const int step_index = launch.geometry.step + maximum(0, step - skipped_steps());
    cells.compute(windows, {at, launch.geometry.extent, step_index}, launch);
#endif
    for_each_index<Level<level>::output_count>([&](auto index) {
      constexpr int output = decltype(index)::value;
      constexpr int filled = Level<level>::fills[output];
      if constexpr (filled >= 0) {
        take_results(windows.template at<filled>(), cells.results.template at<output>());
        exchange.offer(windows.template at<filled>());
      }
    });
    for_each_index<Level<level>::output_count>([&](auto output) {
      constexpr int filled = Level<level>::fills[decltype(output)::value];
      if constexpr (filled >= 0)
        complete<is_at_edge>(windows.template at<filled>(), true, at, exchange);
    });
  }

  template <int input>
  ST_FUNCTION auto& results_for(int step) {
    return steps[step].levels.template at<last_level>().results.template at<feeder<input>()>();
  }

  /// Puts back the cells of `input` that a step must not change: an interior border's margin, or
  /// all if the step is skipped.
  template <int input>
  ST_FUNCTION void restore(int step, Position at) {
    using R = typename Window<Stencil, Policy, input, Policy::along>::R;
    const Margin<Stencil> margin{launch.geometry.extent};
    const bool is_skipped = step + 1 < step_count && step < skipped_steps();
    const auto for_each_row = [&](const auto& work) {
      ST_UNROLL
      for (int row = 0; row < Policy::along * Policy::across; ++row) {
        const int across = row % Policy::across, along = row / Policy::across;
        work(results_for<input>(step).rows[along][across],
             steps[step].windows.template at<input>().row(across, along), across, along);
      }
    };
    // Many warps lie at a margin of columns, so those take no branch.
    ST_UNROLL
    for (int i = 0; Stencil::borders.column.low == Border::interior && i < R::run; ++i) {
      const bool stays = margin.has_column(at.column + i / (R::run / Policy::run));
      for_each_row([&](auto& result, const R& before, int, int) {
        result.set_element(i, select(stays, before.element(i), result.element(i)));
      });
    }
    if (!is_skipped && !margin.has_row(at.across, at.along) &&
        !margin.has_row(at.across + Policy::across - 1, at.along + Policy::along - 1))
      return;
    for_each_row([&](auto& result, const R& before, int across, int along) {
      const bool stays = is_skipped || margin.has_row(pinned(at.across) + across, at.along + along);
      ST_UNROLL
      for (int i = 0; i < R::own_words; ++i)
        result.words[i] = select(stays, before.words[R::left_words + i], result.words[i]);
    });
  }

  /// Makes what a step leaves of `input` the next step's newest rows.
  template <int input, bool is_at_edge>
  ST_FUNCTION void pass_on(int step, Position at) {
    constexpr bool is_fed = feeder<input>() >= 0;
    if constexpr (is_fed && is_at_edge) {
      if (step + 1 < step_count || Policy::holds_margin) restore<input>(step, at);
    }
    if (step + 1 == step_count) return;
    auto& from = steps[step].windows.template at<input>();
    auto& to = steps[step + 1].windows.template at<input>();
    using W = Window<Stencil, Policy, input, Policy::along>;
    ST_UNROLL
    for (int i = 0; i < W::new_rows; ++i) to.newest()[i] = (&from.row(W::first_across, 0))[i];
    if constexpr (is_fed) take_results(to, results_for<input>(step));
  }

  /// True if the warps have to meet before they compute the next tile.
  template <bool is_at_edge>
  ST_FUNCTION bool compute_steps(Position first) {
    Exchange<Policy> exchange{shared_memory() + half_in_use,
                              shared_memory() + (Policy::exchange_bytes / 2 - half_in_use)};
    ST_UNROLL
    for (int step = 0; step < step_count; ++step) {
      const Position at{first.column, first.across, first.along - step * Stencil::lead};
      auto& windows = steps[step].windows;
      for_each_index<Stencil::input_count>([&](auto index) {
        constexpr int input = decltype(index)::value;
        if (feeder<input>() >= 0 && step > 0) exchange.offer(windows.template at<input>());
      });
      for_each_index<Stencil::input_count>([&](auto index) {
        constexpr int input = decltype(index)::value;
        constexpr bool is_fed = feeder<input>() >= 0;
        complete<is_at_edge && is_fed>(windows.template at<input>(), is_fed && step > 0, at,
                                       exchange);
      });
      for_each_index<Stencil::level_count>([&](auto level) {
        compute_level<decltype(level)::value, is_at_edge>(step, at, exchange);
      });
      if constexpr (step_count > 1) {
        for_each_index<Stencil::input_count>(
            [&](auto input) { pass_on<decltype(input)::value, is_at_edge>(step, at); });
      }
      windows.for_each([](auto& window) { window.advance(); });
    }
    half_in_use = Policy::exchange_bytes / 2 - half_in_use;
    return exchange.next_tile_must_wait;
  }

  /// Whether the tiles at `at` have cells to mend or to restore. Warps that meet at barriers agree.
  ST_FUNCTION bool is_at_edge(Position at) const {
    constexpr Footprint reach = Stencil::watched;
    const Position extent = launch.geometry.extent;
    const auto passes = [](Reach by, int first, int count, int end) {
      return by.first <= by.last && (first + by.first < 0 || first + count + by.last > end);
    };
    const int warp = Policy::exchanges ? threadIdx.y : 0;
    return skipped_steps() > 0 || passes(reach.column, at.column, Policy::run, extent.column) ||
           passes(reach.across, at.across - warp * Policy::across,
                  Policy::block_across * Policy::across, extent.across) ||
           passes(reach.along, at.along - lag, lag + Policy::along, extent.along);
  }

  /// The last step's results are stored, and every step's are reduced.
  template <int level>
  ST_FUNCTION void deliver_level(Position at, const Strip& strip) {
    for_each_index<Level<level>::output_count>([&](auto index) {
      constexpr int output = decltype(index)::value;
      constexpr int image = Level<level>::stores[output];
      if constexpr (image >= 0) {
        ST_UNROLL
        for (int step = 0; step < step_count; ++step) {
          deliver<image, Policy, Policy::along, 0>(
              launch, totals, step,
              steps[step].levels.template at<level>().results.template at<output>(),
              {at.column, at.across, at.along - step * Stencil::lead + Level<level>::ahead}, strip);
        }
      }
    });
  }

  /// True if the rest of the block still waits for this warp.
  ST_FUNCTION bool stream(const Strip& strip) {
    Position at{strip.column, strip.across,
                strip.along.first + lag - step_count * Stencil::warm_up};
    Feed<Stencil, Policy> feed{launch, strip.along.last + lag + 1};
    feed.start(at);
    // Staggered warps meet at different places, so that some store and load while others compute.
    // Four in a row lie on different schedulers.
    const bool meets_late = Policy::staggers && warp_uniform(threadIdx.y) / 4 % 2 == 1;
    bool is_awaited = false;
    // From one unrolled tile to the next, no history has to be moved to other registers.
    ST_ROLLED
    while (at.along - lag <= strip.along.last) {
      ST_UNROLL
      for (int i = 0; i < Policy::unrolled_tiles; ++i, at.along += Policy::along) {
        if (i > 0 && at.along - lag > strip.along.last) return is_awaited;
        feed.fill(steps[0].windows, at);
        if (is_awaited) meet_block();
        const bool must_meet = in_all_lanes<true>(!is_at_edge(at))
                                   ? compute_steps<false>(at)
                                   : compute_steps<true>({pinned(at.column), at.across, at.along});
        is_awaited = must_meet && meets_late;
        if (must_meet && !meets_late) meet_block();
        for_each_index<Stencil::level_count>(
            [&](auto level) { deliver_level<decltype(level)::value>(at, strip); });
      }
    }
    return is_awaited;
  }
};

template <class Stencil, class Policy>
ST_FUNCTION void fused_levels(const Launch<Stencil>& launch,
                              Totals<Stencil, Policy::fused_steps>& totals) {
  const Strip strip = strip_of_this_thread<Stencil, Policy>(launch.geometry);
  if (strip.is_idle) return;
  if (FusedLevels<Stencil, Policy>{launch, totals, {}, 0}.stream(strip)) meet_block();
}

}  // namespace stenciltune::kernel
