#include "stencil/lower/fusion.hpp"

#include <algorithm>

namespace stenciltune::core {
namespace {

using kernel::mirror_shift;
using kernel::mirrors;

/// Whether a cell past this side takes the value of one inside.
bool shows_inside(Border border) { return border == Border::replicate || mirrors(border); }

/// The box that also has the cells which those past an edge can show.
Box with_shown_cells(Box reads, const ImageSpec& image) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto [low, high] = image.borders[axis];
    const int reach =
        mirrors(low) || mirrors(high) ? std::max(-reads.low[axis], reads.high[axis]) : 0;
    if (!shows_inside(low) && !shows_inside(high)) continue;
    reads.low[axis] = std::min(reads.low[axis], -reach);
    reads.high[axis] = std::max(reads.high[axis], reach);
  }
  return reads;
}

class Layout {
 public:
  Layout(const Stencil& outside, std::span<const ImageSpec> images,
         std::span<const FusedLevel> levels, bool repeats)
      : outside_(outside),
        images_(images),
        levels_(levels),
        repeats_(repeats),
        along_(outside.along_axis()),
        is_computed_(images.size(), true),
        held_(images.size()),
        least_history_(images.size()) {
    std::fill_n(is_computed_.begin(), outside.inputs.size(), false);
    for (const auto& output : outside.outputs) {
      if (repeats && output.feeds) is_computed_[*output.feeds] = true;
    }
    fusion_.windows.halo_reads.resize(images.size());
    fusion_.windows.side_reads.resize(images.size());
    fusion_.ahead.resize(levels.size());
  }

  Fusion run() {
    for (auto level = levels_.size(); level-- > 0;) place(level);
    finish_windows();
    follow_validity();
    watch_edges();
    return std::move(fusion_);
  }

 private:
  Box moved(Box box, int distance) const {
    box.low[along_] += distance;
    box.high[along_] += distance;
    return box;
  }

  /// What a result depends on.
  Box needed(int window, const Box& reads) const {
    return is_computed_[window] ? with_shown_cells(reads, images_[window]) : reads;
  }

  /// Puts a level as far ahead as its readers need, and adds its own reads to the windows.
  void place(std::size_t index) {
    const auto& [reads, form, wiring] = levels_[index];
    int& ahead = fusion_.ahead[index];
    for (const int window : wiring.fills) {
      if (window >= 0) ahead = std::max(ahead, held_[window].value_or(Box{}).high[along_]);
    }
    for (const int window : wiring.fills) {
      if (window >= 0) held_[window] = hull(held_[window], moved({}, ahead));
    }
    for (const auto& [input, written] : reads) {
      const int window = wiring.windows[input];
      const auto held = to_hold(window, written, form, input);
      held_[window] = hull(held_[window], moved(held, ahead));
      auto& sides = fusion_.windows.side_reads[window];
      if (const auto& own = form.windows.side_reads[input])
        sides = hull(sides, moved(form.is_retimed ? held : needed(window, *own), ahead));
      auto& halos = fusion_.windows.halo_reads[window];
      if (const auto& own = form.windows.halo_reads[input]) halos = hull(halos, moved(*own, ahead));
    }
  }

  Box to_hold(int window, const Box& written, const Lowered& form, int input) {
    const auto& lowered = form.windows.reads[input];
    auto box = hull(lowered, needed(window, written));
    if (!form.is_retimed) return box;
    // A retimed form takes each slice as it arrives. So it has to wait for the slice that one above
    // the image shows, and the window has to keep those that the ones below it show.
    box.low[along_] = lowered.low[along_];
    box.high[along_] = lowered.high[along_];
    if (!is_computed_[window]) return box;
    const auto [low, high] = images_[window].borders[along_];
    const int above = -written.low[along_];
    const int below = written.high[along_];
    if (above > 0 && shows_inside(low))
      box.high[along_] += mirrors(low) ? mirror_shift(low, above) : above;
    if (below > 0 && shows_inside(high)) {
      least_history_[window] =
          std::max(least_history_[window], mirrors(high) ? mirror_shift(high, below) : 1);
    }
    return box;
  }

  void finish_windows() {
    const auto inputs = outside_.inputs.size();
    for (std::size_t input = 0; input < inputs; ++input)
      fusion_.lead = std::max(fusion_.lead, held_[input].value_or(Box{}).high[along_]);
    for (std::size_t window = 0; window < held_.size(); ++window) {
      auto box = held_[window].value_or(Box{});
      // A step hands all its inputs on together, and may have to leave a cell as it is.
      if (repeats_ && window < inputs) box = hull(hull(box, {}), moved({}, fusion_.lead));
      box.low[along_] = std::min(box.low[along_], box.high[along_] - least_history_[window]);
      fusion_.windows.reads.push_back(box);
      if (auto& sides = fusion_.windows.side_reads[window]; sides && least_history_[window] > 0)
        sides = box;
    }
  }

  /// Values are right only some slices after the start of a walk, and some cells in from its sides.
  void follow_validity() {
    struct Validity {
      int slices = 0;
      Box sides;
    };
    auto& windows = fusion_.windows;
    std::vector<Validity> of_window(images_.size());
    Box sides;
    for (std::size_t index = 0; index < levels_.size(); ++index) {
      const auto& [reads, form, wiring] = levels_[index];
      const int ahead = fusion_.ahead[index];
      Validity own{form.windows.warm_up, {}};
      for (const auto& [input, written] : reads) {
        const int window = wiring.windows[input];
        auto box = needed(window, written);
        const int age = windows.reads[window].high[along_] - ahead - box.low[along_];
        own.slices = std::max(own.slices, of_window[window].slices + age);
        if (!is_computed_[window])  // It is loaded with its halos across.
          box.low[outside_.across_axis()] = box.high[outside_.across_axis()] = 0;
        own.sides = hull(own.sides, of_window[window].sides + box);
      }
      for (std::size_t output = 0; output < wiring.fills.size(); ++output) {
        if (wiring.fills[output] >= 0) of_window[wiring.fills[output]] = own;
        if (wiring.stores[output] >= 0)
          windows.warm_up = std::max(windows.warm_up, own.slices + ahead);
      }
      sides = hull(sides, own.sides);
    }
    if (repeats_) windows.warm_up = std::max(windows.warm_up, fusion_.lead);
    for (const auto axis : {std::size_t{0}, outside_.across_axis()}) {
      fusion_.stale_before[axis] = -sides.low[axis];
      fusion_.stale_after[axis] = sides.high[axis];
    }
  }

  void watch_edges() {
    std::array<bool, 3> needs_care{};
    if (repeats_) needs_care = outside_.is_interior;
    auto& watched = fusion_.watched =
        repeats_ && outside_.has_margin() ? hull(Box{}, outside_.margin) : Box{};
    for (const auto& level : levels_) {
      for (const auto& [input, written] : level.reads) {
        const int window = level.wiring.windows[input];
        if (!is_computed_[window]) continue;
        watched = hull(watched, fusion_.windows.reads[window]);
        for (std::size_t axis = 0; axis < 3; ++axis) {
          const auto border = images_[window].borders[axis].low;
          needs_care[axis] =
              needs_care[axis] || (border != Border::wrap && border != Border::interior &&
                                   (written.low[axis] < 0 || written.high[axis] > 0));
        }
      }
    }
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (!needs_care[axis]) watched.low[axis] = watched.high[axis] + 1;
    }
  }

  const Stencil& outside_;
  std::span<const ImageSpec> images_;
  std::span<const FusedLevel> levels_;
  bool repeats_;
  std::size_t along_;
  std::vector<bool> is_computed_;  ///< By window, as are the next two.
  std::vector<std::optional<Box>> held_;
  std::vector<int> least_history_;
  Fusion fusion_;
};

}  // namespace

Fusion lay_out_fusion(const Stencil& outside, std::span<const ImageSpec> images,
                      std::span<const FusedLevel> levels, bool repeats) {
  return Layout(outside, images, levels, repeats).run();
}

}  // namespace stenciltune::core
