#include "stencil/lower/channels.hpp"

#include <algorithm>

#include <utility>
#include "base/error.hpp"
#include "stencil/lower/specialize.hpp"

namespace stenciltune::core {
namespace {

template <class Test>
bool all_reads(const Stencil& program, const Test& test) {
  const auto holds_in = [&](const Graph& graph) {
    return !box_of(
        graph, [&](const Node& read) { return !test(program.image(read.integer), read.channel); });
  };
  return holds_in(program.graph) && std::ranges::all_of(program.stages, [&](const Stage& stage) {
           return holds_in(stage.graph);
         });
}

/// Of the stages and the outputs.
template <class Test>
bool all_computed(const Stencil& program, const Test& test) {
  return std::ranges::all_of(program.outputs, test) &&
         std::ranges::all_of(program.stages, [&](const Stage& stage) { return test(stage.image); });
}

bool is_stored_as(const Stencil& program, bool is_planar) {
  return std::ranges::all_of(program.outputs, [&](const ImageSpec& output) {
    return output.is_reduction() || output.shape().is_planar == is_planar;
  });
}

bool is_stage(const Stencil& program, const ImageSpec& image) {
  return std::ranges::none_of(program.inputs,
                              [&](const ImageSpec& input) { return &input == &image; });
}

bool suits_planes(const Stencil& program) {
  return is_stored_as(program, true) &&
         all_reads(program, [&](const ImageSpec& image, int channel) {
           return channel == own_channel &&
                  (image.channels == 1 || image.is_planar || is_stage(program, image));
         });
}

/// What does not line up with the columns has to be gathered, which pays only for many channels.
bool suits_columns(const Stencil& program, int channels) {
  constexpr int most_to_write_out = 4;
  const auto has_one_scale = [&](const ImageSpec& image) {
    return image.scale == program.outputs[0].scale;
  };
  const auto lines_up = [&](const ImageSpec& image, int channel) {
    return !image.axes[0] ||
           (channel == own_channel && image.channels == channels && !image.is_planar);
  };
  return is_stored_as(program, false) && all_computed(program, has_one_scale) &&
         all_reads(program, [&](const ImageSpec& image, int channel) {
           return has_one_scale(image) &&
                  (channels > most_to_write_out || lines_up(image, channel));
         });
}

class ChannelWriter {
 public:
  explicit ChannelWriter(const Stencil& program)
      : program_(program),
        result_(program),
        max_nodes_(std::max<std::int64_t>(
            program.node_count(), max_graph_nodes + program.stages.size() * max_graph_nodes / 10)) {
  }

  Stencil run() {
    result_.channels = 1;
    result_.stages.clear();
    for (const auto& [image, graph] : program_.stages) {
      first_of_stage_.push_back(result_.readable_images());
      for (int channel = 0; channel < image.channels; ++channel) {
        Stage own{image, {}};
        own.image.channels = own.image.result_count = 1;
        if (image.channels > 1) own.image.name += fmt::format("[{}]", channel);
        add(own.graph, graph.part_for({graph.results[channel % image.result_count]}), channel);
        own.graph = own.graph.pruned();
        result_.stages.push_back(std::move(own));
      }
    }
    result_.graph = {};
    for (std::size_t i = 0; i < program_.outputs.size(); ++i) {
      const auto results = program_.results_of(i);
      result_.outputs[i].result_count = program_.outputs[i].channels;
      for (int channel = 0; channel < program_.outputs[i].channels; ++channel)
        add(result_.graph, program_.graph.part_for({results[channel % results.size()]}), channel);
    }
    result_.graph = result_.graph.pruned();
    drop_unused_stages(result_);
    return std::move(result_);
  }

 private:
  void add(Graph& into, const Graph& from, int channel) {
    const auto before = into.size();
    const auto results = specialize(into, from, [&](Node node) {
      if (node.is(Coordinate::channel)) return into.integer(channel);
      if (node.op != Op::read) return into.insert(std::move(node));
      if (node.channel == own_channel && program_.image(node.integer).channels > 1)
        node.channel = channel;
      if (const auto stage = node.integer - std::ssize(program_.inputs); stage >= 0)
        node.integer =
            first_of_stage_[stage] + std::max(0, std::exchange(node.channel, own_channel));
      return into.insert(std::move(node));
    });
    into.results.push_back(results[0]);
    nodes_ += into.size() - before;
    if (nodes_ > max_nodes_)
      refuse(
          "with each channel written out, the stencil expands past the limit of {} reads and "
          "operations a pixel",
          max_nodes_);
  }

  const Stencil& program_;
  Stencil result_;
  std::vector<int> first_of_stage_;
  std::int64_t max_nodes_;
  std::int64_t nodes_ = 0;
};

}  // namespace

Stencil with_channels_resolved(const Stencil& program) {
  const int channels = program.outputs[0].channels;
  const bool are_alike = all_computed(program, [&](const ImageSpec& image) {
    return image.channels == channels && image.result_count == 1;
  });
  const auto has_one = [](const ImageSpec& image) { return image.channels == 1; };
  auto result = program;
  if (are_alike && (channels == 1 ? std::ranges::all_of(program.inputs, has_one)
                                  : suits_columns(program, channels))) {
    result.channels = channels;
    return result;
  }
  if (!are_alike || !suits_planes(program)) return ChannelWriter(program).run();
  result.channels = 1;
  result.planes = channels;
  for (auto& stage : result.stages) stage.image.channels = 1;
  for (auto& output : result.outputs) output.channels = output.is_reduction() ? 1 : channels;
  return result;
}

}  // namespace stenciltune::core
