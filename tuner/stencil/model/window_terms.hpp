#pragma once

#include "stencil/model/stencil.hpp"

namespace stenciltune::core {

/// One term at some cells, in their items' order.
struct Spread {
  NodeId term;
  std::vector<Offset> cells;
};

/// Tells whether items are one term at different offsets, and makes windows of terms.
class WindowTerms {
 public:
  explicit WindowTerms(Stencil& stencil) : stencil_(stencil), graph_(stencil.graph) {}

  /// Whether it is made of few operations on whole images of one scale, and not of coordinates.
  bool suits_window(NodeId term) const;
  /// Only then can a window go an axis at a time, with that image's border between the axes.
  bool reads_one_cell(NodeId term) const;
  /// The offset by which each read of `term` is moved in `moved`, if they differ in nothing else.
  std::optional<Offset> shift_between(NodeId term, NodeId moved) const;
  /// The term's first read is at the origin. It may be a window itself, which the items move
  /// across.
  std::optional<Spread> spread_of(std::span<const NodeId> items);
  NodeId insert(WideWindow window, NodeId term, Range range);

 private:
  bool is_moved(NodeId term, NodeId moved, std::optional<Offset>& shift, int& work_left) const;
  /// `term` with its first read at the origin.
  NodeId centred(NodeId term);
  /// A window at the origin on the axes where it has one cell, and where it was.
  std::pair<NodeId, Offset> centred_window(NodeId id);

  Stencil& stencil_;
  Graph& graph_;
  std::vector<std::shared_ptr<const WideWindow>> windows_;
};

}  // namespace stenciltune::core
