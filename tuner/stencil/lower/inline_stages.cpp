#include "stencil/lower/inline_stages.hpp"

#include <algorithm>
#include "stencil/lower/splice.hpp"
#include "stencil/model/window_stages.hpp"

namespace stenciltune::core {
namespace {

bool can_inline(const Stencil& stencil, const Stage& stage) {
  if (window_of(stage) != nullptr || stage.image.has_constant_border() ||
      !converts_in_graph(stage, stencil.compute_type))
    return false;
  // A long chain that is the same for all cells would be compiled again for each read.
  constexpr int most_uniform_nodes = 32;
  if (stage.graph.size() > most_uniform_nodes && boxes_by_image(stage.graph).empty()) return false;
  const auto is_scaled = [](const ImageSpec& image) { return image.scale != Scale{}; };
  const bool has_scales = std::ranges::any_of(stencil.outputs, is_scaled) ||
                          std::ranges::any_of(stencil.stages, is_scaled, &Stage::image);
  for (NodeId id = 0; id < stage.graph.size(); ++id) {
    const auto& node = stage.graph[id];
    // A reader of another scale has other extents.
    const auto last_own = has_scales ? Coordinate::depth : Coordinate::z;
    if (node.op == Op::coordinate && static_cast<Coordinate>(node.integer) <= last_own)
      return false;
    if (node.op != Op::read) continue;
    const auto& source = stencil.image(node.integer);
    if (node.offset != Offset{} || source.scale != stage.image.scale ||
        source.borders_text() != stage.image.borders_text())
      return false;
  }
  return true;
}

class Inliner {
 public:
  explicit Inliner(const Stencil& stencil)
      : stencil_(stencil),
        is_inlined_(stencil.inputs.size()),
        nodes_left_(4 * stencil.node_count() + std::int64_t{max_graph_nodes} / 4) {}

  std::optional<Stencil> run() {
    for (auto& stage : stencil_.stages) {
      stage.graph = inlined(stage.graph);
      is_inlined_.push_back(can_inline(stencil_, stage));
    }
    stencil_.graph = inlined(stencil_.graph);
    if (!has_moved_work_ || nodes_left_ < 0) return std::nullopt;
    drop_unused_stages(stencil_);
    return std::move(stencil_);
  }

 private:
  Graph inlined(const Graph& graph) {
    const bool is_window = find_wide_window(graph).has_value();
    Graph result;
    result.results = splice(result, graph, [&](const Node& read) {
      if (!is_inlined_[read.integer] || nodes_left_ < 0) return result.insert(read);
      const auto& stage = stencil_.stages[read.integer - stencil_.inputs.size()];
      // Its graph gives the channel that is being computed, and no other.
      if (read.channel != own_channel && stage.image.channels > 1) return result.insert(read);
      has_moved_work_ = has_moved_work_ || read.offset != Offset{} || is_window;
      nodes_left_ -= stage.graph.size();
      const auto values = splice(result, stage.graph, [&](Node source) {
        for (std::size_t axis = 0; axis < 3; ++axis)
          source.offset[axis] = stencil_.image(source.integer).axes[axis] ? read.offset[axis] : 0;
        return result.insert(std::move(source));
      });
      return converted(result, values.front(), stage.image.type);
    });
    return result.pruned();
  }

  Stencil stencil_;
  std::vector<bool> is_inlined_;  ///< By image.
  std::int64_t nodes_left_;
  bool has_moved_work_ = false;
};

}  // namespace

std::optional<Stencil> with_stages_inlined(const Stencil& stencil) {
  return stencil.stages.empty() ? std::nullopt : Inliner(stencil).run();
}

}  // namespace stenciltune::core
