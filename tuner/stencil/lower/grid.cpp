#include "stencil/lower/grid.hpp"

#include <algorithm>

#include <utility>
#include "expr/operators.hpp"
#include "stencil/lower/specialize.hpp"

namespace stenciltune::core {
namespace {

/// Past these, a thread would hold far more of a row than it reads.
constexpr int most_powers_finer = 2;
constexpr int most_elements = 128;

bool tests_parity(const Graph& graph) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    const auto& node = graph[id];
    if (node.op != Op::modulo && node.op != Op::bit_and) continue;
    const auto& by = graph[node.operands[1]];
    if (graph[node.operands[0]].is(Coordinate::x) && by.op == Op::constant &&
        by.integer == (node.op == Op::modulo ? 2 : 1))
      return true;
  }
  return false;
}

bool suits_half_grid(const Stencil& level) {
  const auto most_nodes = max_graph_nodes / 8 >> level.dimensions;
  if (level.channels > 1 || level.has_margin() || level.reduction_count() > 0 ||
      find_wide_window(level.graph) || level.graph.size() > static_cast<int>(most_nodes))
    return false;
  const auto is_half = [&](const Node& read) {
    const auto& input = level.inputs[read.integer];
    return input.has_all_axes() && input.scale[0] == level.outputs[0].scale[0] - 1;
  };
  // Where its channels are alike, it is worth more that its steps and stages can fuse.
  const bool has_unlike_channels =
      level.graph.results.size() > level.outputs.size() && !level.has_feeds();
  return box_of(level.graph, is_half) || (has_unlike_channels && tests_parity(level.graph));
}

int index_or_end(const std::vector<int>& items, int item) {
  return static_cast<int>(std::find(items.begin(), items.end(), item) - items.begin());
}

class GridLayer {
 public:
  explicit GridLayer(const Level& level)
      : level_(level),
        from_(level.stencil),
        scale_(from_.outputs[0].scale),
        result_{from_.shell(), {}, {}, level.names},
        graph_(result_.stencil.graph) {
    auto& stencil = result_.stencil;
    stencil.is_interior = from_.is_interior;
    stencil.margin = from_.margin;
    stencil.grid = scale_;
    const bool halves = suits_half_grid(from_);
    for (int axis = 0; halves && axis < from_.dimensions; ++axis) {
      --stencil.grid[axis];
      phases_[axis] = 2;
    }
  }

  Level run() {
    for (int input = 0; input < std::ssize(from_.inputs); ++input) {
      const auto& image = from_.inputs[input];
      if (lines_up(image, own_channel) && sampling_of(image, {}, 0) == Sampling{})
        window_on(input, {});
    }
    for (int z = 0; z < phases_[2]; ++z) {
      for (int y = 0; y < phases_[1]; ++y) add_row_of_results(y, z);
    }
    graph_ = graph_.pruned();
    return std::move(result_);
  }

 private:
  int powers_finer(const ImageSpec& image, std::size_t axis = 0) const {
    return image.scale[axis] - result_.stencil.grid[axis];
  }

  bool lines_up(const ImageSpec& image, int channel) const {
    const int finer = powers_finer(image);
    const auto shape = image.shape();
    if (!image.axes[0] || finer < 0 || finer > (image.has_all_axes() ? most_powers_finer : 0))
      return false;
    if (from_.channels == 1) return shape.interleaved_channels() << finer <= most_elements;
    return finer == 0 && channel == own_channel && shape.interleaved_channels() == from_.channels;
  }

  Sampling sampling_of(const ImageSpec& image, const Offset& phase, int channel) const {
    const auto shape = image.shape();
    Sampling sampling{.phase = {0, phase[1], phase[2]}, .plane = shape.is_planar ? channel : 0};
    for (std::size_t axis = 0; axis < 3; ++axis)
      sampling.step[axis] = 1 << powers_finer(image, axis);
    sampling.elements = sampling.step[0] * shape.interleaved_channels() / from_.channels;
    return sampling;
  }

  int window_on(int input, const Sampling& sampling) {
    auto& inputs = result_.stencil.inputs;
    for (int i = 0; i < std::ssize(inputs); ++i) {
      if (result_.sources[i] == level_.sources[input] && inputs[i].sampling == sampling) return i;
    }
    result_.sources.push_back(level_.sources[input]);
    inputs.emplace_back(from_.inputs[input]).sampling = sampling;
    return static_cast<int>(inputs.size()) - 1;
  }

  int looked_up(std::int64_t input) {
    const int index = index_or_end(result_.looked_up, level_.sources[input]);
    if (index == std::ssize(result_.looked_up)) {
      result_.looked_up.push_back(level_.sources[input]);
      result_.stencil.looked_up.push_back(from_.inputs[input]);
    }
    return index;
  }

  NodeId applied(Op op, NodeId id, std::int64_t constant) {
    const bool changes = constant != (op == Op::multiply ? 1 : 0);
    return changes ? graph_.apply(op, {id, graph_.integer(constant)}) : id;
  }

  /// Of the pixel that is computed.
  NodeId place_on(std::size_t axis, const Offset& phase) {
    if (phases_[axis] == 1) return graph_.coordinate(static_cast<Coordinate>(axis));
    const auto cell = graph_.insert({.op = Op::coordinate,
                                     .integer = static_cast<int>(axis),
                                     .range = {0, max_extent / 2 - 1}});
    return applied(Op::add, applied(Op::multiply, cell, 2), phase[axis]);
  }

  NodeId extent_on(std::size_t axis) {
    const auto first = phases_[axis] == 1 ? Coordinate::width : Coordinate::fine_width;
    return graph_.coordinate(static_cast<Coordinate>(static_cast<std::size_t>(first) + axis));
  }

  NodeId gathered(Node read, const Offset& phase) {
    const auto& image = from_.inputs[read.integer];
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const int finer = image.scale[axis] - scale_[axis];
      auto place = image.axes[axis] ? place_on(axis, phase) : graph_.integer(0);
      if (image.axes[axis] && finer > 0) {
        // A tile's cells past the edge would be very far past a finer image's.
        place = graph_.apply(Op::minimum, {place, applied(Op::subtract, extent_on(axis), 1)});
        place = applied(Op::multiply, place, 1 << finer);
      } else if (image.axes[axis]) {
        place = applied(Op::shift_right, place, -finer);
      }
      read.operands.push_back(applied(Op::add, place, std::exchange(read.offset[axis], 0)));
    }
    read.op = Op::gather;
    read.integer = looked_up(read.integer);
    if (image.channels == 1) read.channel = 0;
    return graph_.insert(std::move(read));
  }

  NodeId from_window(Node read, const Offset& phase) {
    const auto& image = from_.inputs[read.integer];
    Offset in_cell{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const int step = 1 << powers_finer(image, axis);
      const int pixel = phase[axis] * step / phases_[axis] + read.offset[axis];
      read.offset[axis] = floor_quotient(pixel, step);
      in_cell[axis] = floor_remainder(pixel, step);
    }
    const auto sampling = sampling_of(image, in_cell, read.channel);
    const int channels = sampling.elements / sampling.step[0];
    const int element = in_cell[0] * channels + (channels > 1 ? read.channel : 0);
    read.channel = sampling.elements > 1 ? element : own_channel;
    read.integer = window_on(static_cast<int>(read.integer), sampling);
    return graph_.insert(std::move(read));
  }

  std::vector<NodeId> results_in(const Offset& phase) {
    return specialize(graph_, from_.graph, [&](Node node) {
      if (node.op == Op::read) {
        return lines_up(from_.inputs[node.integer], node.channel)
                   ? from_window(std::move(node), phase)
                   : gathered(std::move(node), phase);
      }
      if (node.op == Op::table_item) node.integer = looked_up(node.integer);
      if (node.op != Op::coordinate || node.integer >= 6) return graph_.insert(std::move(node));
      return node.integer < 3 ? place_on(node.integer, phase) : extent_on(node.integer - 3);
    });
  }

  /// The type that a kernel adds a reduction's terms up from.
  ElementType type_of_terms(std::span<const NodeId> terms) const {
    if (graph_[terms[0]].is_real) return from_.compute_type;
    // An extreme starts at an end of its type, which no term may reach.
    const auto is_narrow = [&](NodeId id) {
      return graph_[id].range.within(INT32_MIN + 1, INT32_MAX - 1);
    };
    return std::all_of(terms.begin(), terms.end(), is_narrow) ? ElementType::int32
                                                              : ElementType::int64;
  }

  void add_row_of_results(int y, int z) {
    std::vector<std::vector<NodeId>> by_x(phases_[0]);
    for (int x = 0; x < phases_[0]; ++x) by_x[x] = results_in({x, y, z});
    int first = 0;
    for (std::size_t index = 0; index < from_.outputs.size();
         first += from_.outputs[index++].result_count) {
      const auto& output = from_.outputs[index];
      const int ports = output.shape().is_planar ? output.result_count : 1;
      const int each = output.result_count / ports;
      for (int plane = 0; plane < ports; ++plane) {
        auto port = output;
        port.sampling = sampling_of(output, {0, y, z}, from_.planes > 1 ? own_channel : plane);
        port.sampling.elements = port.result_count = phases_[0] * each;
        for (const auto& results : by_x) {
          const auto own = std::span(results).subspan(first + plane * each, each);
          graph_.results.insert(graph_.results.end(), own.begin(), own.end());
          if (port.is_reduction()) port.type = type_of_terms(own);
        }
        if (port.feeds) port.feeds = window_on(*port.feeds, port.sampling);
        result_.results.push_back(level_.results[index]);
        result_.stencil.outputs.push_back(std::move(port));
      }
    }
  }

  const Level& level_;
  const Stencil& from_;
  Scale scale_;             ///< Of the results.
  Offset phases_{1, 1, 1};  ///< Their pixels that a cell covers.
  Level result_;
  Graph& graph_;
};

}  // namespace

Level on_grid(const Level& level) { return GridLayer(level).run(); }

}  // namespace stenciltune::core
