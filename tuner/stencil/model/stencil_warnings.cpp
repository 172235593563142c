#include "stencil/model/stencil_warnings.hpp"

#include <algorithm>

#include "stencil/model/read_stencil.hpp"

namespace stenciltune::core {
namespace {

constexpr const char* why_3d =
    "three offsets make this stencil 3D, and the third is z, never a channel";

template <class Typed>
std::optional<std::string> first_of_type(const std::vector<Typed>& items, ElementType type) {
  for (const auto& item : items) {
    if (item.type == type) return item.name;
  }
  return std::nullopt;
}

/// Among those that state their type.
std::optional<std::string> image_of_type(const Field& section, ElementType type) {
  for (const auto* key : {"Inputs", "Tables", "Outputs", "Stages"}) {
    for (const auto& image : section.items_at(key)) {
      const auto stated = image.find("Type");
      if (stated && parse_element_type(stated->text()) == type) return image.at("Name").text();
    }
  }
  return std::nullopt;
}

bool computes_reals(const Graph& graph) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].is_real) return true;
  }
  return false;
}

void warn_of_compute_type(const Stencil& stencil, const Field& section, Warnings& warnings) {
  const bool has_reals =
      computes_reals(stencil.graph) ||
      std::any_of(stencil.stages.begin(), stencil.stages.end(),
                  [](const Stage& stage) { return computes_reals(stage.graph); });
  if (section.find("ComputeType") || !has_reals) return;
  const auto double_argument = first_of_type(stencil.arguments, ElementType::float64);
  if (double_argument && stencil.compute_type == ElementType::float32) {
    warnings.add(
        section,
        fmt::format(
            "it computes in float, though the argument '{}' is double; ComputeType sets the type",
            *double_argument));
  }
  const auto int32_image = image_of_type(section, ElementType::int32);
  if (int32_image && !double_argument && !image_of_type(section, ElementType::float64)) {
    warnings.add(
        section,
        fmt::format("it computes in double, because '{}' is int32; ComputeType sets the type",
                    *int32_image));
  }
}

/// Whether every third offset could be the number of a channel.
bool seems_to_pick_channels(const Stencil& stencil) {
  const auto box = footprint_of(stencil);
  return stencil.dimensions == 3 && stencil.channels > 1 && box.low[2] >= 0 &&
         box.high[2] < stencil.channels;
}

}  // namespace

void warn_of_stencil(const Config& config, const std::vector<std::string>& sizes,
                     Warnings& warnings) {
  const auto stencil = read_stencil(config);
  const auto section = config.root().at("Stencil");
  warn_of_compute_type(stencil, section, warnings);
  const auto before = warnings.lines.size();
  const auto check = [&](const Field& place, const std::string& size) {
    if (const auto reading = reading_of_short_size(size, stencil.dimensions))
      warnings.add(place, stencil.dimensions == 3 ? *reading + ": " + why_3d : *reading);
  };
  for (const auto& size : sizes) check(config.root(), size);
  if (sizes.empty()) {
    for (const auto& size : section.items_at("Sizes")) check(size, size.text());
  }
  if (warnings.lines.size() == before && seems_to_pick_channels(stencil))
    warnings.add(section, why_3d);
}

}  // namespace stenciltune::core
