#pragma once

#include "stencil/model/stencil.hpp"

namespace stenciltune::core {

/// Makes one node of a sum, an extreme or a rank over many cells. Each function is empty where its
/// cells are too few for that to pay, or are not one term at different offsets.
class WindowFinder {
 public:
  explicit WindowFinder(Stencil& stencil) : stencil_(stencil), graph_(stencil.graph) {}

  /// Whether so many items could be such a window.
  static bool are_many(Fold fold, std::size_t count) {
    return count > (fold == Fold::rank ? 25 : 12);
  }

  /// A rank's node is that of rank 0.
  std::optional<NodeId> fold_of(Fold fold, std::span<const NodeId> items);
  /// `term` at each of `cells`, times a weight that is a constant or an element of an argument.
  std::optional<NodeId> correlation(NodeId term, const std::vector<Offset>& cells,
                                    const std::vector<NodeId>& weights);
  /// A window for each axis, each over the one before.
  std::optional<NodeId> separable(NodeId term, std::span<const std::vector<NodeId>> weights);

 private:
  /// Whether it is made of few operations on whole images of one scale, and not of coordinates.
  bool suits_window(NodeId term) const;
  /// Whether `moved` is `term` with every read moved by one offset, which it puts into `shift`.
  bool is_moved(NodeId term, NodeId moved, std::optional<Offset>& shift, int& work_left) const;
  /// `term` with its first read at the origin, and where that was.
  std::pair<NodeId, Offset> centred(NodeId term);
  bool reads_one_cell(NodeId term) const;
  std::optional<NodeId> weighted(NodeId term, std::vector<Offset> cells,
                                 std::vector<NodeId> weights);
  NodeId folded(Fold fold, NodeId term, std::span<const Offset> cells);
  NodeId insert(WideWindow window, NodeId term, Range range);

  Stencil& stencil_;
  Graph& graph_;
  std::vector<std::shared_ptr<const WideWindow>> windows_;
};

}  // namespace stenciltune::core
