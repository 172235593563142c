#include "stencil/schedule/level_run.hpp"
#include <algorithm>
#include "stencil/model/window_values.hpp"

namespace stenciltune::core {
namespace {

/// A pixel and one of its channels.
using Element = std::pair<Cell, int>;

struct LevelRun {
  const Stencil& level;
  Size size;
  int plane;
  const LevelImages& images;

  Element element_in(const ImageSpec& port, Cell cell, int column, int element) const {
    const auto& [elements, step, phase, own_plane] = port.sampling;
    const int channels = elements / step[0];
    for (std::size_t axis = 0; axis < 3; ++axis) cell[axis] = cell[axis] * step[axis] + phase[axis];
    cell[0] += element / channels;
    if (port.shape().is_planar) return {cell, own_plane == own_channel ? plane : own_plane};
    return {cell, column + element % channels};
  }

  Scalar coordinate(const Node& node, const Cell& cell, int column) const {
    if (node.is(Coordinate::step)) return {level.first_step};
    if (node.is(Coordinate::channel)) return {column + plane};
    if (node.integer < 3) return {cell[node.integer]};
    if (node.integer < 6) return {extent_of(level.grid_size(size))[node.integer - 3]};
    const auto axis = node.integer - static_cast<int>(Coordinate::fine_width);
    return {DenseImage(level.outputs[0], size).extent()[axis]};
  }

  Scalar leaf(const Node& node, Cell cell, int column, std::span<const Scalar> values) const {
    const auto type = level.compute_type;
    if (node.op == Op::coordinate) return coordinate(node, cell, column);
    if (node.op == Op::read) {
      for (std::size_t axis = 0; axis < 3; ++axis) cell[axis] += node.offset[axis];
      const auto& port = level.inputs[node.integer];
      const auto [pixel, channel] = element_in(port, cell, column, std::max(0, node.channel));
      return DenseImage(port, size).read(*images.inputs[node.integer], node, pixel, channel, type);
    }
    const auto place = place_looked_up(node, values);
    if (node.op != Op::gather && node.op != Op::table_item)
      return leaf_value(node, given_value(level, level.arguments, node, place[0]), type);
    return DenseImage(level.looked_up[node.integer], size)
        .read(*images.looked_up[node.integer], node, place,
              node.channel == own_channel ? column + plane : node.channel, type);
  }

  void compute_window(const Node& window, const Cell& extent, int column) const {
    const auto term_at = [&](const Cell& cell, std::span<Scalar> values) {
      const auto leaf_here = [&](const Node& node) { return leaf(node, cell, column, values); };
      evaluate_cell(level.term, level.compute_type, leaf_here, values);
      return values[level.term.results.front()];
    };
    fold_windows(level, window, extent, level.term.size(), term_at,
                 [&](const Cell& cell, Scalar folded) {
                   std::vector<Scalar> values(level.graph.size());
                   compute(cell, column, values, folded);
                 });
  }

  void compute(const Cell& cell, int column, std::span<Scalar> values, Scalar folded = {}) const {
    const auto leaf_here = [&](const Node& node) {
      return node.op == Op::wide ? folded : leaf(node, cell, column, values);
    };
    evaluate_cell(level.graph, level.compute_type, leaf_here, values);
    auto result = level.graph.results.begin();
    for (std::size_t i = 0; i < level.outputs.size(); ++i) {
      const DenseImage image(level.outputs[i], size);
      for (int element = 0; element < image.spec().result_count; ++element, ++result) {
        const auto [pixel, channel] = element_in(image.spec(), cell, column, element);
        if (std::ranges::equal(pixel, image.extent(), std::less{}))
          image.store(*images.outputs[i], level.graph[*result], values[*result], pixel, channel);
      }
    }
  }
};

}  // namespace

void run_level(const Stencil& level, const Size& size, int plane, const LevelImages& images) {
  // So that a wrong plan gives wrong values, and no stray access.
  const auto make_room = [&](const std::vector<ImageSpec>& ports,
                             const std::vector<Pixels*>& pixels) {
    for (std::size_t i = 0; i < ports.size(); ++i)
      pixels[i]->resize(DenseImage(ports[i], size).bytes());
  };
  make_room(level.inputs, images.inputs);
  make_room(level.outputs, images.outputs);
  make_room(level.looked_up, images.looked_up);
  const LevelRun run{level, size, plane, images};
  const auto [width, height, depth] = level.grid_size(size);
  if (const auto window = find_wide_window(level.graph)) {
    for (int column = 0; column < level.channels; ++column)
      run.compute_window(level.graph[*window], {width, height, depth}, column);
    return;
  }
  std::vector<Scalar> values(level.graph.size());
  for (std::int64_t i = 0; i < width * height * depth; ++i) {
    for (int column = 0; column < level.channels; ++column)
      run.compute({i % width, i / width % height, i / width / height}, column, values);
  }
}

}  // namespace stenciltune::core
