#pragma once

#include "stencil/model/window_terms.hpp"

namespace stenciltune::core {

/// Makes one node of a sum, an extreme or a rank over many cells. Each function is empty where its
/// cells are too few for that to pay, or are not one term at different offsets.
class WindowFinder {
 public:
  explicit WindowFinder(Stencil& stencil)
      : stencil_(stencil), graph_(stencil.graph), terms_(stencil) {}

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
  std::optional<NodeId> fold_of_one_term(Fold fold, std::span<const NodeId> items);
  std::optional<NodeId> sum_of_products(std::span<const NodeId> items);
  /// Where the order changes no bit, the items may be several windows and some others.
  std::optional<NodeId> fold_in_parts(Fold fold, std::span<const NodeId> items);
  std::optional<NodeId> weighted(NodeId term, std::vector<Offset> cells,
                                 std::vector<NodeId> weights, bool rounds_products = false);
  NodeId folded(Fold fold, NodeId term, std::span<const Offset> cells);

  Stencil& stencil_;
  Graph& graph_;
  WindowTerms terms_;
};

}  // namespace stenciltune::core
