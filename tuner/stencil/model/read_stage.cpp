#include "stencil/model/read_stage.hpp"

#include <algorithm>
#include <cmath>

#include "stencil/model/read_borders.hpp"
#include "stencil/model/read_shape.hpp"

namespace stenciltune::core {
namespace {

bool is_whole(double value) { return std::fabs(value) <= 0x1p53 && value == std::floor(value); }

Range including(Range range, std::int64_t value) {
  return {std::min(range.low, value), std::max(range.high, value)};
}

Range saturated(Range range, ElementType type) {
  return {std::clamp(range.low, lowest(type), highest(type)),
          std::clamp(range.high, lowest(type), highest(type))};
}

/// The stages that are read away from their own cell, where a border matters.
std::set<int> read_with_offsets(const Stencil& stencil) {
  std::set<int> images;
  const auto add = [&](const Graph& graph) {
    for (const auto& [image, box] : boxes_by_image(graph)) {
      if (!box.is_origin()) images.insert(image);
    }
  };
  add(stencil.graph);
  for (const auto& stage : stencil.stages) add(stage.graph);
  return images;
}

}  // namespace

ElementType narrowest_type_for(Range range) {
  using enum ElementType;
  for (const auto type : {uint8, int8, uint16, int16, int32}) {
    if (range.within(lowest(type), highest(type))) return type;
  }
  return int64;
}

void convert_results(Graph& graph, std::vector<NodeId>& results, ElementType type) {
  for (auto& id : results) {
    if (type != ElementType::boolean || (!graph[id].is_real && graph[id].range.within(0, 1)))
      continue;
    id = graph.apply(Op::not_equal, {id, graph.integer(0)});
  }
}

void read_stage(const Field& section, const Definition& definition, Stencil& stencil,
                ChannelEnvironment& environment) {
  const auto& field = definition.field;
  const auto expression = field.at("Expression");
  ImageSpec image{definition.name, ElementType::float32};
  read_shape(field, image);
  auto results = environment.results_of(expression, image);
  const auto stated = field.find("Type");
  if (stated) convert_results(stencil.graph, results, image.type = type_at(*stated));
  auto graph = stencil.graph.part_for(results);
  // Stages that share a large Let each hold a copy of it.
  expression.within([&] {
    environment.check_node_count(graph.size());
    environment.spend(10 * static_cast<std::size_t>(graph.size()));
  });
  // Reads can also give the border's value, and the 0 that a thread's window starts with.
  Range range{0, 0};
  bool has_real = false;
  for (const auto id : graph.results) {
    const auto own = graph[id].is_real ? Range{INT64_MIN, INT64_MAX} : graph[id].range;
    range = including(including(range, own.low), own.high);
    has_real = has_real || graph[id].is_real;
  }
  if (const auto border = constant_border_value(section, field); border && is_whole(*border))
    range = including(range, static_cast<std::int64_t>(*border));
  if (!stated && !has_real) image.type = narrowest_type_for(range);
  stencil.stages.push_back({image, std::move(graph)});
  environment.define_last_image(is_real(image.type) ? Range{} : saturated(range, image.type));
}

void finish_stages(const Field& section, const std::vector<Definition>& definitions,
                   Stencil& stencil) {
  const auto has_edges = read_with_offsets(stencil);
  for (std::size_t i = 0; i < definitions.size(); ++i) {
    definitions[i].naming_it([&] {
      const auto& field = definitions[i].field;
      auto& image = stencil.stages[i].image;
      if (is_real(image.type) && !field.find("Type")) image.type = stencil.compute_type;
      read_borders(section, field, stencil.dimensions, image);
      const double value = image.border_value;
      if (is_real(image.type) || (is_whole(value) && rounded_to(image.type, value) == value))
        return;
      const auto given = border_value_field(section, field);
      if (given && image.has_constant_border() &&
          has_edges.contains(static_cast<int>(stencil.inputs.size() + i))) {
        given->reject(fmt::format("{} is not a value of '{}', which is {}", value, image.name,
                                  field.find("Type") ? to_string(image.type) : "an integer"));
      }
      image.border_value = 0;
    });
  }
}

}  // namespace stenciltune::core
