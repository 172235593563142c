#include "stencil/model/reference.hpp"

#include <cstring>

#include "base/parallel.hpp"
#include "stencil/model/total.hpp"
#include "stencil/model/window_stages.hpp"
#include "stencil/model/window_values.hpp"

namespace stenciltune::core {
namespace {

/// One channel of some images of one scale, with a result for each.
struct Computation {
  Graph graph;
  std::vector<DenseImage> images = {};
  std::vector<Pixels*> pixels = {};
};

/// One step's inputs and stages.
struct Step {
  const Stencil& stencil;
  Size size;
  int number;
  std::vector<const Pixels*> pixels;
  std::vector<DenseImage> images = {};

  bool is_in_margin(const Cell& cell) const {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (stencil.is_interior[axis] &&
          (cell[axis] + stencil.margin.low[axis] < 0 ||
           cell[axis] + stencil.margin.high[axis] >= extent_of(size)[axis])) {
        return true;
      }
    }
    return false;
  }

  Scalar leaf(const Node& node, const DenseImage& computed, Cell cell, int channel,
              std::span<const Scalar> values) const {
    const auto type = stencil.compute_type;
    if (node.op == Op::coordinate) {
      if (node.is(Coordinate::step)) return {number};
      if (node.is(Coordinate::channel)) return {channel};
      return {node.integer < 3 ? cell[node.integer] : computed.extent()[node.integer - 3]};
    }
    const auto looked_up = place_looked_up(node, values);
    if (node.op != Op::read && node.op != Op::table_item)
      return leaf_value(node, given_value(stencil, stencil.arguments, node, looked_up[0]), type);
    const auto& source = images[node.integer];
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const int finer = source.spec().scale[axis] - computed.spec().scale[axis];
      cell[axis] = (finer >= 0 ? cell[axis] << finer : cell[axis] >> -finer) + node.offset[axis];
    }
    return source.read(*pixels[node.integer], node, node.op == Op::read ? cell : looked_up,
                       node.channel == own_channel ? channel : node.channel, type);
  }

  static Cell cell_at(std::int64_t index, const Cell& extent) {
    return {index % extent[0], index / extent[0] % extent[1], index / extent[0] / extent[1]};
  }

  void compute_cell(const Computation& work, const Cell& cell, int channel,
                    std::span<Scalar> values) const {
    const auto& graph = work.graph;
    const auto leaf_here = [&](const Node& node) {
      return leaf(node, work.images[0], cell, channel, values);
    };
    evaluate_cell(graph, stencil.compute_type, leaf_here, values);
    for (std::size_t i = 0; i < graph.results.size(); ++i)
      work.images[i].store(*work.pixels[i], graph[graph.results[i]], values[graph.results[i]], cell,
                           channel);
  }

  void copy_margin(const Computation& work, const Cell& cell, int channel) const {
    for (std::size_t i = 0; i < work.images.size(); ++i) {
      const auto& output = work.images[i].spec();
      const auto offset = work.images[i].offset_of(cell, channel);
      if (output.feeds)
        std::memcpy(&(*work.pixels[i])[offset], &(*pixels[*output.feeds])[offset],
                    size_of(output.type));
    }
  }

  void compute(const Computation& work, int channel, bool has_margin) const {
    constexpr std::int64_t cells_a_task = 2048;
    const auto& extent = work.images[0].extent();
    const auto cells = extent[0] * extent[1] * extent[2];
    parallel_for(divide_up(cells, cells_a_task), [&](std::size_t task) {
      std::vector<Scalar> values(work.graph.size());
      const auto first = static_cast<std::int64_t>(task) * cells_a_task;
      for (auto i = first; i < std::min(cells, first + cells_a_task); ++i) {
        const auto cell = cell_at(i, extent);
        if (has_margin && is_in_margin(cell)) {
          copy_margin(work, cell, channel);
        } else {
          compute_cell(work, cell, channel, values);
        }
      }
    });
  }

  /// `specs` are those of the graph's results. Those of one scale go together, a channel at a time.
  void compute(const Graph& graph, std::span<const ImageSpec> specs,
               std::span<Pixels* const> results, bool has_margin) const {
    std::map<std::pair<Scale, int>, Computation> parts;
    auto result = graph.results.begin();
    for (std::size_t i = 0; i < specs.size(); result += specs[i++].result_count) {
      for (int channel = 0; channel < specs[i].channels; ++channel) {
        auto& part = parts[{specs[i].scale, channel}];
        part.graph.results.push_back(result[channel % specs[i].result_count]);
        part.images.emplace_back(specs[i], size);
        part.pixels.push_back(results[i]);
      }
    }
    for (auto& [key, part] : parts) {
      part.graph = graph.part_for(part.graph.results);
      compute(part, key.second, has_margin);
    }
  }

  void compute_window(const Stage& stage, Pixels& result) const {
    const DenseImage image(stage.image, size);
    const auto& node = stage.graph[stage.graph.results.front()];
    const auto term = stage.graph.part_for(node.operands);
    for (int channel = 0; channel < stage.image.channels; ++channel) {
      const auto term_at = [&](const Cell& cell, std::span<Scalar> values) {
        const auto leaf_here = [&](const Node& of) {
          return leaf(of, image, cell, channel, values);
        };
        evaluate_cell(term, stencil.compute_type, leaf_here, values);
        return values[term.results.front()];
      };
      fold_windows(
          stencil, node, image.extent(), term.size(), term_at,
          [&](const Cell& cell, Scalar value) { image.store(result, node, value, cell, channel); });
    }
  }

  void reduce(const DenseImage& image, const Pixels& terms, Pixels& totals) const {
    Total total(image.spec());
    for (std::int64_t i = 0; i < cell_count(size); ++i) {
      const auto cell = cell_at(i, image.extent());
      for (int channel = 0; channel < image.spec().channels && !is_in_margin(cell); ++channel)
        total.add(&terms[image.offset_of(cell, channel)]);
    }
    const std::size_t index = number - stencil.first_step;
    if (!stencil.has_partial_totals) return total.store(&totals[index * sizeof(double)]);
    const auto partial = total.partial();
    std::memcpy(&totals[index * sizeof partial], &partial, sizeof partial);
  }
};

/// For each stage, the last one that reads it, where the outputs come after all.
std::vector<std::size_t> last_readers(const Stencil& stencil) {
  const auto count = stencil.stages.size();
  std::vector<std::size_t> last(stencil.readable_images());
  for (std::size_t i = 0; i <= count; ++i) {
    for (const auto& read : boxes_by_image(i < count ? stencil.stages[i].graph : stencil.graph))
      last[read.first] = i;
  }
  return {last.begin() + std::ssize(stencil.inputs), last.end()};
}

void run_step(Step step, std::vector<Pixels>& outputs) {
  const auto& stencil = step.stencil;
  for (int i = 0; i < stencil.readable_images(); ++i)
    step.images.emplace_back(stencil.image(i), step.size);
  const auto last_reader = last_readers(stencil);
  std::vector<Pixels> stages(stencil.stages.size());
  for (std::size_t i = 0; i < stages.size(); ++i) {
    const auto& stage = stencil.stages[i];
    stages[i].resize(step.images[step.pixels.size()].bytes());
    if (window_of(stage) != nullptr) {
      step.compute_window(stage, stages[i]);
    } else {
      step.compute(stage.graph, {&stage.image, 1}, std::array{&stages[i]}, false);
    }
    step.pixels.push_back(&stages[i]);
    for (std::size_t earlier = 0; earlier < i; ++earlier) {
      if (last_reader[earlier] == i) Pixels().swap(stages[earlier]);
    }
  }
  std::vector<Pixels> terms(outputs.size());
  std::vector<Pixels*> results(outputs.size());
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const auto& output = stencil.outputs[i];
    if (output.is_reduction()) terms[i].resize(DenseImage(output, step.size).bytes());
    results[i] = output.is_reduction() ? &terms[i] : &outputs[i];
  }
  step.compute(stencil.graph, stencil.outputs, results, true);
  for (std::size_t i = outputs.size() - stencil.reduction_count(); i < outputs.size(); ++i) {
    step.reduce({stencil.outputs[i], step.size}, terms[i], outputs[i]);
  }
}

}  // namespace

void run_reference(const Stencil& stencil, const Size& size, int steps,
                   const std::vector<Pixels>& inputs, std::vector<Pixels>& outputs) {
  std::vector<const Pixels*> sources(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) sources[i] = &inputs[i];
  std::vector<Pixels> fed_back(outputs.size());
  for (int step = 0; step < steps; ++step) {
    for (std::size_t i = 0; step > 0 && i < outputs.size(); ++i) {
      if (const auto feeds = stencil.outputs[i].feeds) {
        fed_back[i] = outputs[i];
        sources[*feeds] = &fed_back[i];
      }
    }
    run_step({stencil, size, stencil.first_step + step, sources}, outputs);
  }
}

}  // namespace stenciltune::core
