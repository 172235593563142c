#include "stencil/codegen/wide_text.hpp"

#include <fmt/ranges.h>

#include <bit>

#include "stencil/codegen/operation_text.hpp"
#include "stencil/codegen/stencil_text.hpp"
#include "stencil/schedule/sorted_layout.hpp"
#include "stencil/schedule/wide_layout.hpp"

namespace stenciltune::core {
namespace {

/// The body of a function that returns item `i`.
std::string table_text(std::string_view type, const std::vector<std::string>& items) {
  // An emitted file's kernels share 64 KiB of constant memory.
  constexpr std::size_t most_constants = 260;
  if (items.size() == 1) return fmt::format("return {};", items[0]);
  return fmt::format("static {}const {} items[] = {{{}}};\n    return items[i];",
                     items.size() <= most_constants ? "ST_CONSTANT " : "", type,
                     fmt::join(items, ", "));
}

/// Whether each run is the first one, moved down by a row for each before it.
bool are_rows_of_box(const std::vector<Stretch>& runs) {
  auto next = runs.front();
  for (const auto& run : runs) {
    if (run != next) return false;
    ++next.first[1];
  }
  return true;
}

/// A length that all runs have is a constant, so that the compiler can unroll by it.
std::string runs_text(std::string_view name, const std::vector<Stretch>& runs) {
  const auto& [first, length] = runs.front();
  auto body = fmt::format("return {{{}, {} + i, {}, {}}};", first[0], first[1], first[2], length);
  if (!are_rows_of_box(runs)) {
    std::vector<std::string> items;
    items.reserve(runs.size());
    for (const auto& run : runs)
      items.push_back(fmt::format("{{{}, {}}}", fmt::join(run.first, ", "), run.length));
    body = table_text("CellRun", items);
    if (std::ranges::count(runs, length, &Stretch::length) == std::ssize(runs))
      body.replace(body.rfind("items[i]"), std::string::npos,
                   fmt::format("{{items[i].x, items[i].y, items[i].z, {}}};", length));
  }
  return fmt::format(R"(struct {} {{
  static constexpr int count = {}, longest = {};
  static ST_FUNCTION CellRun at(int i) {{
    {}
  }}
}};

)",
                     name, runs.size(), std::ranges::max(runs, {}, &Stretch::length).length, body);
}

std::string weight_text(const Stencil& stencil, const Node& node) {
  const auto& window = *node.window;
  if (window.argument >= 0)
    return fmt::format("return launch.arguments.a{}[{} + i];", window.argument,
                       window.first_element);
  std::vector<std::string> literals;
  literals.reserve(window.weights.size());
  for (const double weight : window.weights) {
    literals.push_back(node.is_real
                           ? real_literal(weight, stencil.compute_type)
                           : "Value(" + integer_literal(static_cast<std::int64_t>(weight)) + ")");
  }
  if (literals.empty()) return "return 1;";
  return table_text("Value", literals);
}

std::string wide_text(const Group& group) {
  constexpr std::array folds{"sum", "weighted", "minimum", "maximum", "rank"};
  constexpr auto unfused_weight = R"(
  static ST_FUNCTION Unfused<Value> weight(const Launch<Stencil>& launch, int i) {
    return {factor(launch, i)};
  })";
  const auto& stencil = group.stencil;
  const auto& node = *group.wide();
  const auto& window = *node.window;
  return runs_text("WindowRuns", window.runs) +
         fmt::format(R"(struct Wide {{
  using Real = {};
  using Value = {};
  using Runs = WindowRuns;
  static constexpr Fold fold = Fold::{};
  static constexpr int axis = {}, cell_count = {}, rank = {}, key_bits = {};
  static constexpr int64 lowest = {};
  static constexpr Footprint box{};
  static ST_FUNCTION Value {}(const Launch<Stencil>& launch, int i) {{
    {}
  }}{}
}};

)",
                     to_string(stencil.compute_type),
                     node.is_real ? "Real" : (has_long_values(group) ? "int64" : "int32"),
                     folds.at(static_cast<std::size_t>(window.fold)), window.axis,
                     window.cell_count(), node.integer, key_bits_of(group),
                     integer_literal(node.range.low), footprint_text(stencil, window.box()),
                     window.rounds_products ? "factor" : "weight", weight_text(stencil, node),
                     window.rounds_products ? unfused_weight : "");
}

/// A template's name, the structs that its policy uses, and that policy's members.
struct WidePolicyText {
  std::string_view name;
  std::string structs;
  std::string members;
};

WidePolicyText tile_text(const Group& group, const Policy& policy) {
  const auto tile = wide_tile_of(group, policy);
  std::vector<std::string> slabs;
  slabs.reserve(tile.slabs.size());
  for (const auto& [first_run, end_run, column, row, plane] : tile.slabs)
    slabs.push_back(fmt::format("{{{}, {}, {}, {}, {}}}", first_run, end_run, column, row, plane));
  return {
      "wide_tile", runs_text("TileRuns", tile.runs),
      fmt::format(R"(  static constexpr int cells = {}, block_columns = {}, block_rows = {};
  static constexpr int pitch = {}, loaded_rows = {}, slab_count = {};
  static constexpr bool packs = {};
  using Runs = TileRuns;
  static ST_FUNCTION Slab slab(int i) {{
    {}
  }}
)",
                  tile.cells, policy.block_size_x, tile.block_rows, tile.pitch, tile.loaded_rows,
                  slabs.size(), policy.pack_lanes != 0, table_text("Slab", slabs))};
}

WidePolicyText running_sum_text(const Group& group, const Policy& policy) {
  std::string reads = "false";
  for (const auto& [input, box] : boxes_by_image(group.stencil.term))
    reads += fmt::format(" || input == {}", input);
  return {
      "running_sum", "",
      fmt::format(
          R"(  static constexpr int pixels = {}, owning_lanes = {}, prefetch = {}, rim_columns = {};
  static ST_CONSTEXPR bool term_reads(int input) {{ return {}; }}
)",
          policy.tile_size_x, owning_lanes_of(group, policy), policy.prefetch,
          rim_columns_of(group, policy), reads)};
}

/// For a window that slides down a column.
WidePolicyText with_edges(std::string_view name, const Group& group, const std::string& members) {
  const auto [entering, leaving] = edges_of(*group.wide()->window);
  return {name, runs_text("EnteringRuns", entering) + runs_text("LeavingRuns", leaving),
          members + "  using Entering = EnteringRuns;\n  using Leaving = LeavingRuns;\n"};
}

WidePolicyText histogram_text(const Group& group, const Policy& policy) {
  return with_edges("histogram_rank", group,
                    fmt::format("  static constexpr int threads = {};\n", policy.threads()));
}

WidePolicyText sorted_tile_text(const Group& group, const Policy& policy) {
  const auto& window = *group.wide()->window;
  const auto box = window.box();
  const auto tile = sorted_layout_of(group, policy);
  const auto bits_for = [](int count) { return std::bit_width(static_cast<unsigned>(count - 1)); };
  return with_edges(
      "sorted_tile", group,
      fmt::format(R"(  static constexpr int block_columns = {}, block_rows = {}, strip = {};
  static constexpr int pitch = {}, rows = {}, column_bits = {}, sorted_bits = {};
  static constexpr int low_x = {}, low_y = {}, low_z = {}, width = {}, height = {}, planes = {};
  static constexpr bool is_box = {};
)",
                  policy.block_size_x, policy.block_size_y, policy.tile_size_y, tile.pitch,
                  tile.rows, bits_for(tile.pitch), bits_for(tile.entries()), box.low[0], box.low[1],
                  box.low[2], box.span(0), box.span(1), box.span(2), window.is_box()));
}

WidePolicyText wide_policy_text(const Group& group, const Policy& policy) {
  switch (method_of(group, policy)) {
    case WideMethod::tile: return tile_text(group, policy);
    case WideMethod::running_sum: return running_sum_text(group, policy);
    case WideMethod::histogram: return histogram_text(group, policy);
    case WideMethod::sorted_tile: return sorted_tile_text(group, policy);
    default: return {"wide_plain", "", ""};
  }
}

}  // namespace

KernelText wide_kernel_text(const Group& group, const Policy& policy,
                            const std::string& register_limit) {
  const auto [name, structs, members] = wide_policy_text(group, policy);
  return {std::string(name) + ".cuh",
          fmt::format(R"({}{}{}{}{}{}struct Policy {{
  static constexpr int load_bytes = {}, store_bytes = {};
{}}};

__global__ void {} stencil_kernel(const __grid_constant__ Launch<Stencil> launch) {{
  {}<Stencil, Term, Wide, Policy>(launch);
}}
)",
                      arguments_text(group.stencil), looked_up_text(group.stencil),
                      stencil_text("Stencil", group, {}), stencil_text("Term", *group.term, {}),
                      wide_text(group), structs, policy.load_bytes, policy.store_bytes, members,
                      register_limit, name)};
}

}  // namespace stenciltune::core
