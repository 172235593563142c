#pragma once

#include <memory>

#include "stencil/lower/fusion.hpp"
#include "stencil/lower/levels.hpp"
#include "stencil/schedule/policy.hpp"

namespace stenciltune::core {

/// With the most arguments, these fill the 32 KiB of a kernel's parameter.
inline constexpr int max_kernel_images = 320;

/// What one kernel computes, in its lowered forms: one level, or several that it fuses.
struct Group {
  /// A stencil with no stages.
  explicit Group(Stencil from, bool is_part = false);
  /// A level of a program. Only a group that is `whole` can fuse steps.
  Group(Level level, bool whole);
  /// Consecutive levels, which must outlive it. It stores the images that `is_read_later`.
  Group(std::span<const Group* const> levels, const std::function<bool(int)>& is_read_later,
        bool whole);

  int level_count() const { return static_cast<int>(wirings.size()); }
  const Group& level(std::size_t index) const { return fused_.empty() ? *this : *fused_[index]; }
  bool fuses(const Policy& policy) const { return level_count() > 1 || policy.fused_steps > 1; }
  /// False where its levels differ in their grids, one reads another's results other than cell by
  /// cell, or a computed image wraps and another does not.
  bool can_fuse_levels() const {
    return stencil.kernel_images() <= max_kernel_images && hands_on_cells() &&
           has_agreeing_borders(false);
  }
  /// The node of its wide window, or null. A level that has one is a kernel by itself.
  const Node* wide() const { return wide_ ? &stencil.graph[*wide_] : nullptr; }
  bool can_fuse_steps() const { return !with_steps_.empty(); }
  /// Whether every image wraps on that axis.
  bool wraps(std::size_t axis) const;

  /// That of several levels has their costs added up, and no graph.
  const Lowered& lowered(const Policy& policy) const {
    if (policy.late_halos != 0 && late_halos) return *late_halos;
    return policy.share_partials != 0 ? shared : direct;
  }
  /// Only where it `fuses`.
  const Fusion& fusion(const Policy& policy) const {
    return (policy.fused_steps > 1 && can_fuse_steps() ? with_steps_
                                                       : without_steps_)[policy.share_partials];
  }
  const Windows& windows(const Policy& policy) const {
    return fuses(policy) ? fusion(policy).windows : lowered(policy).windows;
  }
  /// What a window looks at, and the type that it holds that in.
  const ImageSpec& image_of(std::size_t window) const { return images_[window % images_.size()]; }
  ElementType held_type(std::size_t window, const Policy& policy) const;
  bool is_stage(std::size_t window) const {
    return level_count() > 1 && window >= stencil.inputs.size();
  }

  Stencil stencil;  ///< With the kernel's inputs and outputs. Of several levels, it has no graph.
  std::vector<int> sources;  ///< As in a `Level`, and so are the next three.
  std::vector<int> results;
  std::vector<int> looked_up;
  std::vector<std::string> names;
  std::vector<Wiring> wirings;
  bool is_whole = false;  ///< Whether it is all of its program.
  Box footprint;          ///< Around the reads of each level.
  Lowered direct;
  Lowered shared;
  std::optional<Lowered> late_halos;
  /// Its two parts, if it can be split by rows.
  std::shared_ptr<const Group> rows;
  std::shared_ptr<const Group> columns;
  std::shared_ptr<const Group> term;  ///< Of its wide window.

 private:
  void connect(const std::function<bool(int)>& is_read_later);
  bool hands_on_cells() const;
  void lay_out_steps(bool whole);
  bool has_agreeing_borders(bool repeats) const;
  std::vector<Fusion> laid_out(bool repeats) const;

  std::optional<NodeId> wide_;
  std::vector<const Group*> fused_;
  std::map<int, Box> reads_;
  std::vector<ImageSpec> images_;
  std::vector<bool> is_stored_;        ///< By window.
  std::vector<Fusion> without_steps_;  ///< By `share_partials`.
  std::vector<Fusion> with_steps_;
};

}  // namespace stenciltune::core
