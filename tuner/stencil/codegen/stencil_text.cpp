#include "stencil/codegen/stencil_text.hpp"

#include <fmt/ranges.h>

#include <array>
#include <bit>

#include "base/text.hpp"
#include "stencil/codegen/functor.hpp"
#include "stencil/codegen/operation_text.hpp"
#include "stencil/schedule/tiling.hpp"

namespace stenciltune::core {
namespace {

std::string borders_text(const Stencil& stencil, const std::array<Sides, 3>& borders) {
  std::vector<std::string> axes;
  for (const auto axis : {std::size_t{0}, stencil.across_axis(), stencil.along_axis()}) {
    axes.push_back(fmt::format("{{Border::{}, Border::{}}}", to_string(borders[axis].low),
                               to_string(borders[axis].high)));
  }
  return "{" + join(axes, ", ") + "}";
}

/// What holds for all of a kernel's images.
std::array<Sides, 3> common_borders(const Group& group) {
  std::array<Sides, 3> borders{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (group.wraps(axis)) borders[axis] = {Border::wrap, Border::wrap};
    if (group.stencil.is_interior[axis]) borders[axis] = {Border::interior, Border::interior};
  }
  return borders;
}

/// On an interior axis, the margin covers the reads of the stages before too.
Box footprint_with_margin(const Group& group) {
  auto box = group.footprint;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (!group.stencil.is_interior[axis]) continue;
    box.low[axis] = group.stencil.margin.low[axis];
    box.high[axis] = group.stencil.margin.high[axis];
  }
  return box;
}

std::string sampling_text(const Stencil& stencil, const Sampling& sampling) {
  const auto across = stencil.across_axis();
  const auto along = stencil.along_axis();
  return fmt::format("{{{}, {{{}, {}, {}}}, {{0, {}, {}}}}}", sampling.elements, sampling.step[0],
                     sampling.step[across], sampling.step[along], sampling.phase[across],
                     sampling.phase[along]);
}

/// One element of a constant border, as it is held in `type`.
std::uint64_t border_bits(const ImageSpec& image, ElementType type) {
  std::array<char, 8> bits{};
  if (image.has_constant_border())
    store_element(type, rounded_to(image.type, image.border_value), bits.data());
  return std::bit_cast<std::uint64_t>(bits);
}

std::string window_text(const Group& group, const Policy& policy, std::size_t window) {
  constexpr Box no_halo{.low = {1, 0, 0}};
  const auto& stencil = group.stencil;
  const auto& windows = group.windows(policy);
  const auto& image = group.image_of(window);
  const auto type = group.held_type(window, policy);
  const auto sides =
      on_template_axes(stencil, windows.side_reads[window].value_or(windows.reads[window])).along;
  return fmt::format(
      "{{{}, {}, {}, {{{}, {}}},\n       {},\n       {:#x}ULL, {}, {}}}", type_text(type),
      footprint_text(stencil, windows.reads[window], image.sampling.elements),
      footprint_text(stencil, windows.halo_reads[window].value_or(no_halo)), sides.first,
      sides.last, borders_text(stencil, image.borders), border_bits(image, type),
      group.is_stage(window), sampling_text(stencil, image.sampling));
}

std::string output_text(const Stencil& stencil, const ImageSpec& output, ElementType type,
                        std::string_view written) {
  constexpr std::array reductions{"none", "sum", "min", "max"};
  return fmt::format("{{{}, {}, {}, {}, Reduction::{}, {}}}", type_text(type),
                     output.feeds.value_or(-1), written, sampling_text(stencil, output.sampling),
                     reductions[static_cast<int>(output.reduction)], output.is_optional);
}

/// What the templates ask of anything that has a functor.
std::string functor_text(const Group& group, const Policy& policy, std::size_t index) {
  const auto& level = group.level(index);
  const auto functor = print_functor(group, policy, index, tiling_of(group, policy).lanes);
  std::vector<std::string> outputs;
  for (const auto& output : level.stencil.outputs) {
    const int filled = group.wirings[index].fills[outputs.size()];
    outputs.push_back(output_text(level.stencil, output,
                                  filled < 0 ? output.type : group.held_type(filled, policy),
                                  functor.written[outputs.size()]));
  }
  return fmt::format(R"(  using Real = {};
  using Arguments = KernelArguments;
  static constexpr int output_count = {};
  static constexpr Output outputs[] = {{{}}};

{})",
                     to_string(level.stencil.compute_type), outputs.size(), join(outputs, ", "),
                     functor.text);
}

std::string level_text(const Group& group, const Policy& policy, std::size_t index) {
  auto [windows, fills, stores, looked_up] = group.wirings[index];
  if (windows.empty()) windows.push_back(-1);  // C++ has no empty arrays.
  return fmt::format(R"(struct Level{} {{
  static constexpr int ahead = {};
  static constexpr int windows[] = {{{}}}, fills[] = {{{}}}, stores[] = {{{}}};
{}}};

)",
                     index, group.fusion(policy).ahead[index], fmt::join(windows, ", "),
                     fmt::join(fills, ", "), fmt::join(stores, ", "),
                     functor_text(group, policy, index));
}

/// In place of a functor of its own.
std::string fusion_text(const Group& group, const Policy& policy) {
  const auto& fusion = group.fusion(policy);
  std::vector<std::string> outputs;
  outputs.reserve(group.stencil.outputs.size());
  for (const auto& output : group.stencil.outputs)
    outputs.push_back(output_text(group.stencil, output, output.type, "Written::singly"));
  std::vector<std::string> levels;
  while (std::ssize(levels) < group.level_count())
    levels.push_back(fmt::format("Level{}", levels.size()));
  return fmt::format(R"(  using Arguments = KernelArguments;
  static constexpr int output_count = {}, level_count = {}, lead = {};
  static constexpr Output outputs[] = {{{}}};
  static constexpr Footprint watched{};
  template <int level>
  using Level = typename Nth<level, {}>::Result;
)",
                     outputs.size(), levels.size(), fusion.lead, join(outputs, ", "),
                     footprint_text(group.stencil, fusion.watched), join(levels, ", "));
}

}  // namespace

std::string footprint_text(const Stencil& stencil, const Box& box, int elements) {
  const auto [column, across, along] = on_template_axes(stencil, box, elements);
  return fmt::format("{{{{{}, {}}}, {{{}, {}}}, {{{}, {}}}}}", column.first, column.last,
                     across.first, across.last, along.first, along.last);
}

std::string arguments_text(const Stencil& stencil) {
  std::string text = "struct KernelArguments {\n";
  for (std::size_t i = 0; i < stencil.arguments.size(); ++i) {
    const auto& argument = stencil.arguments[i];
    text += fmt::format("  alignas(8) {} a{}[{}];\n",
                        to_string(argument.passed_type(stencil.compute_type)), i,
                        argument.values.size());
  }
  return text + "};\n\n";
}

std::string looked_up_text(const Stencil& stencil) {
  std::string text;
  for (std::size_t i = 0; i < stencil.looked_up.size(); ++i) {
    const auto& image = stencil.looked_up[i];
    if (image.is_table()) continue;
    text += fmt::format(R"(struct LookedUp{} {{
  static constexpr int dimensions = {}, channels = {};
  static constexpr Type type = {};
  static constexpr Borders borders{};
  static constexpr uint64 border_bits = {:#x}ULL;
}};

)",
                        i, stencil.dimensions, image.shape().interleaved_channels(),
                        type_text(image.type), borders_text(stencil, image.borders),
                        border_bits(image, image.type));
  }
  return text;
}

std::string stencil_text(std::string_view name, const Group& group, const Policy& policy) {
  const auto& stencil = group.stencil;
  const auto& windows = group.windows(policy);
  const bool fuses = group.fuses(policy);
  std::string levels;
  for (int index = 0; fuses && index < group.level_count(); ++index)
    levels += level_text(group, policy, index);
  std::vector<std::string> inputs;
  while (inputs.size() < windows.reads.size())
    inputs.push_back(window_text(group, policy, inputs.size()));
  return levels + fmt::format(R"(struct {} {{
  static constexpr int dimensions = {}, channels = {}, input_count = {}, window_count = {};
  static constexpr int looked_up_count = {}, reduction_count = {};
  static constexpr Borders borders{};
  static constexpr Footprint footprint{};
  static constexpr Input inputs[] = {{
      {}}};
  static constexpr int warm_up = {};
{}}};

)",
                              name, stencil.dimensions, stencil.channels, stencil.inputs.size(),
                              inputs.size(), stencil.looked_up.size(), stencil.reduction_count(),
                              borders_text(stencil, common_borders(group)),
                              footprint_text(stencil, footprint_with_margin(group)),
                              inputs.empty() ? "{}" : join(inputs, ",\n      "), windows.warm_up,
                              fuses ? fusion_text(group, policy) : functor_text(group, policy, 0));
}

}  // namespace stenciltune::core
