// Several steps in one pass over memory. A warp streams down a strip with a tile for each step,
// each a little behind the one that feeds it, and takes its halos from neighbouring lanes. The
// lanes at a warp's ends go stale one halo a step, so warps overlap.
//
// Every input's window has the same lead, and holds the cell itself.
#pragma once

#include "repeated_edges.cuh"
#include "store.cuh"
#include "strip.cuh"

namespace stenciltune::kernel {

template <class Stencil, class Policy>
struct FusedSteps {
  using Level = Tile<Stencil, Policy, Policy::along>;
  static constexpr int levels = Policy::fused_steps;
  static constexpr int lead = Stencil::inputs[0].reads.along.last;

  const Launch<Stencil>& launch;
  Level tiles[levels];

  template <int input, int output = 0>
  static constexpr int feeder() {
    if constexpr (output == Stencil::output_count) {
      return -1;
    } else {
      return Stencil::outputs[output].feeds == input ? output : feeder<input, output + 1>();
    }
  }

  /// With fewer steps left than levels, the first levels pass their inputs on unchanged.
  ST_FUNCTION int skipped_levels() const { return levels - launch.geometry.step_count; }

  template <bool is_irregular>
  ST_FUNCTION void compute(int level, Position at) {
    const RepeatedEdges<Stencil> edges{launch.geometry.extent};
    tiles[level].for_each_window([&](auto& window) {
      if constexpr (is_irregular) edges.fill_rows(window, at.along);
      window.shuffle_halos();
      if constexpr (is_irregular) edges.fill_columns(window, at.column);
    });
    const int step = launch.geometry.step + maximum(0, level - skipped_levels());
    tiles[level].compute({at, launch.geometry.extent, step}, launch.arguments);
  }

  /// Makes one level's results the next level's newest rows of `input`.
  template <int input, bool is_irregular>
  ST_FUNCTION void pass_on(int level, Position at) {
    auto& source = tiles[level].windows.template at<input>();
    auto* rows = tiles[level + 1].windows.template at<input>().newest();
    using R = typename Level::template WindowOn<input>::R;
    constexpr int output = feeder<input>();
    ST_UNROLL
    for (int i = 0; i < Policy::along; ++i) {
      rows[i] = source.row(0, i);
      if constexpr (output >= 0) {
        static_assert(R::per_word == Level::template ResultsOf<output>::R::per_word);
        const auto& result = tiles[level].results.template at<output>().rows[i][0];
        ST_UNROLL
        for (int word = 0; word < R::own_words; ++word)
          rows[i].words[R::left_words + word] = result.words[word];
      }
    }
    if (output < 0 || !is_irregular) return;
    ST_UNROLL
    for (int i = 0; i < Policy::along; ++i) {
      restore<input>(rows[i], source.row(0, i), {at.column, at.across, at.along + i},
                     level < skipped_levels());
    }
  }

  /// Puts back the cells that a step must not change: an interior border's margin, and what lies
  /// past a constant one.
  template <int input, class R>
  ST_FUNCTION void restore(R& row, const R& before, Position at, bool is_skipped) const {
    using Word = typename R::Word;
    const Edges<Stencil> edges{launch.geometry.extent};
    const bool row_stays = is_skipped || edges.row_is_margin(at.across, at.along) ||
                           edges.row_is_constant(at.across, at.along);
    ST_UNROLL
    for (int word = R::left_words; word < R::left_words + R::own_words; ++word) {
      ST_UNROLL
      for (int i = 0; i < R::per_word; ++i) {
        const int column = at.column + R::column_of(word) + i;
        const Word mask = R::per_word == 1 ? ~Word{0}
                                           : (~Word{0} >> (8 * (sizeof(Word) - R::E::bytes)))
                                                 << (8 * R::E::bytes * i);
        if (row_stays || edges.column_is_margin(column) || edges.column_is_constant(column)) {
          row.words[word] = (row.words[word] & ~mask) | (before.words[word] & mask);
        }
      }
    }
  }

  /// Whether any level of the tiles at `at` has cells for `restore`, or reads past an edge.
  ST_FUNCTION bool is_irregular(Position at) const {
    const Edges<Stencil> edges{launch.geometry.extent};
    const auto is_at_edge = [&](int column, int along) {
      return edges.column_is_margin(column) || edges.column_is_constant(column) ||
             edges.row_is_margin(at.across, along) || edges.row_is_constant(at.across, along) ||
             RepeatedEdges<Stencil>{edges.extent}.are_read_by(column, along);
    };
    return skipped_levels() > 0 || is_at_edge(at.column, at.along - levels * lead) ||
           is_at_edge(at.column + Policy::run - 1, at.along + Policy::along - 1);
  }

  template <bool is_irregular>
  ST_FUNCTION void compute_levels(Position at) {
    ST_UNROLL
    for (int level = 0; level < levels; ++level) {
      const Position here{at.column, at.across, at.along - level * lead};
      compute<is_irregular>(level, here);
      if (level + 1 < levels) {
        for_each_index<Stencil::input_count>(
            [&](auto input) { pass_on<decltype(input)::value, is_irregular>(level, here); });
      }
      tiles[level].for_each_window([](auto& window) { window.advance(); });
    }
  }

  ST_FUNCTION void stream(const Strip& strip) {
    constexpr int lag = (levels - 1) * lead;  // Of the last level behind the first.
    Position at{strip.column, strip.across, strip.along.first + lag - levels * Stencil::warm_up};
    ST_ROLLED
    for (; at.along - lag <= strip.along.last; at.along += Policy::along) {
      tiles[0].for_each_window([&](auto& window) {
        if constexpr (Policy::prefetch > 0) window.prefetch(launch, at, strip.along.last + lag + 1);
        window.load(launch, at);
      });
      if (in_all_lanes<true>(!is_irregular(at))) {
        compute_levels<false>(at);
      } else {
        compute_levels<true>({pinned(at.column), at.across, at.along});
      }
      store_tile<0>(launch, tiles[levels - 1], {at.column, at.across, at.along - lag}, strip.along,
                    strip.is_owner);
    }
  }
};

template <class Stencil, class Policy>
ST_FUNCTION void fused_steps(const Launch<Stencil>& launch) {
  const Strip strip = strip_of_this_thread<Stencil, Policy>(launch.geometry);
  if (!strip.is_idle) FusedSteps<Stencil, Policy>{launch, {}}.stream(strip);
}

}  // namespace stenciltune::kernel
