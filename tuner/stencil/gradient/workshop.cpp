#include "stencil/gradient/workshop.hpp"

#include <set>

#include "stencil/gradient/filters.hpp"
#include "stencil/lower/splice.hpp"

namespace stenciltune::core {
namespace {

void replicate_interior(ImageSpec& image) {
  for (auto& sides : image.borders) {
    if (sides.low == Border::interior) sides = {Border::replicate, Border::replicate};
  }
}

}  // namespace

Workshop::Workshop(const Stencil& from, const std::vector<ImageSpec>& more_inputs)
    : made_(from.shell()),
      is_interior_(from.is_interior),
      old_inputs_(static_cast<int>(from.inputs.size())),
      new_inputs_(static_cast<int>(more_inputs.size())) {
  made_.channels = made_.steps = 1;
  made_.inputs = from.inputs;
  made_.inputs.insert(made_.inputs.end(), more_inputs.begin(), more_inputs.end());
  for (auto& input : made_.inputs) replicate_interior(input);
  for (const auto& stage : from.stages) {
    made_.stages.push_back({stage.image, made_.graph.part_for(copied(stage.graph))});
    replicate_interior(made_.stages.back().image);
  }
}

std::vector<NodeId> Workshop::copied(const Graph& graph) {
  return splice(made_.graph, graph, [&](Node node) {
    node.integer = index_of(static_cast<int>(node.integer));
    return made_.graph.insert(std::move(node));
  });
}

NodeId Workshop::read(int image, Offset offset, int channel) {
  return made_.graph.insert({.op = Op::read,
                             .is_real = true,
                             .integer = image,
                             .offset = offset,
                             .channel = made_.image(image).channels > 1 ? channel : own_channel});
}

NodeId Workshop::new_argument(const std::string& name) {
  made_.arguments.push_back({name, made_.compute_type, {}, {1}, {}});
  return made_.graph.insert(
      {.op = Op::argument, .is_real = true, .integer = std::ssize(made_.arguments) - 1});
}

NodeId Workshop::in_channel(NodeId id, int channel) {
  auto& graph = made_.graph;
  std::set<NodeId> missing{id};
  for (auto next = missing.end(); next != missing.begin();) {
    if (!in_channel_.contains({*--next, channel}))
      missing.insert(graph[*next].operands.begin(), graph[*next].operands.end());
  }
  for (const auto old : missing) {
    if (in_channel_.contains({old, channel})) continue;
    auto node = graph[old];
    for (auto& operand : node.operands) operand = in_channel_.at({operand, channel});
    if (node.op == Op::read && node.channel == own_channel &&
        made_.image(node.integer).channels > 1)
      node.channel = channel;
    in_channel_[{old, channel}] =
        node.is(Coordinate::channel) ? graph.integer(channel) : graph.insert(node);
  }
  return in_channel_.at({id, channel});
}

NodeId Workshop::is_inside(const Box& box) {
  auto& graph = made_.graph;
  auto all = algebra_.always();
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (!is_interior_[axis]) continue;
    const auto here = graph.coordinate(static_cast<Coordinate>(axis));
    const auto extent = graph.coordinate(static_cast<Coordinate>(3 + axis));
    const auto left = graph.apply(Op::subtract, {extent, here});
    if (box.low[axis] < 0)
      all = algebra_.both(all, graph.apply(Op::less_equal, {graph.integer(-box.low[axis]), here}));
    if (box.high[axis] > 0)
      all = algebra_.both(all, graph.apply(Op::less, {graph.integer(box.high[axis]), left}));
  }
  return all;
}

int Workshop::stored(const std::vector<NodeId>& values, int channels, const Scale& scale,
                     const std::array<Sides, 3>& borders) {
  const ImageSpec image{.name = fmt::format("part{}", stored_.size()),
                        .type = made_.compute_type,
                        .borders = borders,
                        .channels = channels,
                        .scale = scale,
                        .result_count = static_cast<int>(values.size())};
  if (const auto node = made_.graph[values[0]]; node.op == Op::read && values.size() == 1) {
    const auto index = static_cast<int>(node.integer);
    const auto& source = made_.image(index);
    if (values[0] == read(index) && source.channels == channels && source.scale == scale &&
        source.has_all_axes() && source.borders_text() == image.borders_text())
      return index;
  }
  const auto [entry, is_new] =
      stored_.try_emplace({values, channels, scale, image.borders_text()}, made_.readable_images());
  if (is_new) made_.stages.push_back({image, made_.graph.part_for(values)});
  return entry->second;
}

int Workshop::stored(const ImageValue& value) {
  return stored({value.node}, value.channels, value.scale, borders_of_transpose({}));
}

ImageValue Workshop::summed_over_channels(const ImageValue& value) {
  constexpr int most_to_write_out = 4;
  if (value.channels == 1) return value;
  const auto each = value.channels <= most_to_write_out ? value.node : read(stored(value));
  auto total = algebra_.zero();
  for (int channel = 0; channel < value.channels; ++channel)
    total = algebra_.sum(total, in_channel(each, channel));
  return {total, 1, value.scale};
}

ImageValue Workshop::moved_to(ImageValue value, const Scale& scale) {
  auto& graph = made_.graph;
  const int dimensions = made_.dimensions;
  while (value.scale[0] > scale[0]) {
    const auto fine = stored(value);
    value.node = algebra_.zero();
    for (int corner = 0; corner < 1 << dimensions; ++corner)
      value.node = algebra_.sum(value.node, read(fine, {corner & 1, corner >> 1 & 1, corner >> 2}));
    for (int axis = 0; axis < dimensions; ++axis) --value.scale[axis];
  }
  if (value.scale == scale) return value;
  auto places = graph.coordinate(Coordinate::x);
  for (int axis = 1; axis < dimensions; ++axis)
    places = graph.apply(Op::bit_or, {places, graph.coordinate(static_cast<Coordinate>(axis))});
  const auto within =
      graph.apply(Op::bit_and, {places, graph.integer((1 << (scale[0] - value.scale[0])) - 1)});
  return {algebra_.chosen(algebra_.fails(within), read(stored(value)), algebra_.zero()),
          value.channels, scale};
}

void Workshop::add_output(ImageSpec output, const std::vector<NodeId>& results) {
  output.result_count = static_cast<int>(results.size());
  made_.outputs.push_back(std::move(output));
  made_.graph.results.insert(made_.graph.results.end(), results.begin(), results.end());
}

void Workshop::add_sum(const std::string& name, const ImageValue& terms) {
  add_output({.name = name,
              .type = ElementType::float64,
              .channels = terms.channels,
              .reduction = Reduction::sum},
             {terms.node});
}

Stencil Workshop::take_program() {
  auto program = made_;
  made_.outputs.clear();
  made_.graph.results.clear();
  program.graph = program.graph.pruned();
  drop_unused_stages(program);
  return program;
}

}  // namespace stenciltune::core
