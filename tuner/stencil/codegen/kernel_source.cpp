#include "stencil/codegen/kernel_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/text.hpp"
#include "stencil/codegen/stencil_text.hpp"
#include "stencil/codegen/template_text.hpp"
#include "stencil/codegen/wide_text.hpp"
#include "stencil/schedule/demand.hpp"
#include "stencil/schedule/tiling.hpp"

namespace stenciltune::core {
namespace {

/// Whether the last fused step keeps the margin's values in registers, which few kernels lack.
bool holds_margin(const Group& group, const Policy& policy) {
  return policy.fused_steps > 1 &&
         (tiling_of(group, policy).exchanges_rows() || demand_of(group, policy).registers <= 180);
}

std::string policy_text(const Group& group, const Policy& policy) {
  const auto tiling = tiling_of(group, policy);
  auto text = fmt::format(
      "struct Policy {{\n  static constexpr int run = {}, repeats = {}, across = {}, along = {};\n",
      tiling.run, tiling.repeats, tiling.across, tiling.along);
  if (policy.use_registers == 0) return text + "};\n";
  const bool fuses = group.fuses(policy);
  const bool shuffles = policy.use_shuffle != 0 || fuses;
  text += fmt::format(
      R"(  static constexpr int load_bytes = {}, store_bytes = {}, lanes = {};
  static constexpr int fused_steps = {}, prefetch = {}, lanes_before = {}, lanes_after = {};
  static constexpr int rows_before = {}, rows_after = {}, block_across = {};
  static constexpr int queued_tiles = {}, exchange_bytes = {}, unrolled_tiles = {};
  static constexpr bool exchanges = {}, staggers = {}, keeps_edge_lanes = {}, keeps_edge_rows = {};
  static constexpr bool holds_margin = {}, shares_queue = {};
  static constexpr bool streams = {}, fuses = {}, shuffles = {}, realigns = {}, whole_warps = {};
)",
      policy.load_bytes, policy.store_bytes, tiling.lanes, policy.fused_steps, policy.prefetch,
      tiling.lanes_before, tiling.lanes_after, tiling.rows_before, tiling.rows_after,
      policy.use_shmem != 0 || warps_work_together(group, policy) ? tiling.block_across : 1,
      policy.queued_tiles, exchange_bytes_of(group, policy), policy.unrolled_tiles,
      tiling.exchanges_rows(), policy.stagger_warps != 0, tiling.keeps_edge_lanes,
      tiling.keeps_edge_rows, holds_margin(group, policy), policy.share_queue != 0,
      policy.strip_length > 0, fuses, shuffles, policy.realign != 0,
      policy.strip_length > 0 || shuffles || policy.realign != 0);
  if (policy.use_shmem != 0) {
    text += fmt::format(
        "  static constexpr int block_columns = {}, block_along = {}, shared_bytes = {};\n",
        policy.block_size_x, tiling.block_along, shared_bytes_of(group, policy));
  }
  return text + "};\n";
}

/// Blocks share a few bounds, so that one compilation serves many shapes. A cap is given as such:
/// as a least number of blocks, it would be ignored on a GPU that holds fewer threads.
std::string register_limit(const Group& group, const Policy& policy) {
  constexpr int registers_per_block = 65536;
  constexpr int fewest_registers = 24;
  constexpr int threads_of_four_warps = 4 * warp_size;  // Registers are shared out between four.
  const int threads =
      std::max(256, warps_work_together(group, policy)
                        ? round_up(policy.threads(), threads_of_four_warps)
                        : static_cast<int>(std::bit_ceil(static_cast<unsigned>(policy.threads()))));
  if (policy.max_registers == 0) return fmt::format("__launch_bounds__({})", threads);
  return fmt::format("__maxnreg__({})", std::clamp(policy.max_registers, fewest_registers,
                                                   registers_per_block / threads / 8 * 8));
}

std::string template_name(const Group& group, const Policy& policy) {
  if (policy.use_registers == 0) return "plain";
  if (group.fuses(policy)) return "fused_levels";
  if (policy.two_stages != 0) return "two_stages";
  return policy.use_shmem != 0 ? "shared_tile" : "register_tile";
}

Source kernel_source(const ScheduledGroup& kernel) {
  const auto& [group, policy] = kernel;
  const auto [header, body] = kernel_text(kernel);
  Source source{
      .text = fmt::format("#include \"{}\"\n\nnamespace stenciltune::kernel {{\n\n{}\n}}\n", header,
                          body),
      .kernel = "stenciltune::kernel::stencil_kernel",
      .options = {"--std=c++17", "--fmad=false", "--minimal", "--device-as-default-execution-space",
                  "--disable-warnings"},
      .synchronizes = policy.use_shmem != 0 || policy.use_shuffle != 0 || policy.realign != 0 ||
                      policy.queued_tiles > 0 || (group->term && policy.use_registers != 0) ||
                      group->fuses(policy) || group->stencil.reduction_count() > 0,
      .has_long_loops = group->term && policy.use_registers == 0};
  if (policy.start_early != 0) source.options.push_back(fmt::format("-D{}", early_start_macro));
  return source;
}

}  // namespace

KernelText kernel_text(const ScheduledGroup& kernel) {
  const auto& [group, policy] = kernel;
  if (group->term) return wide_kernel_text(*group, policy, register_limit(*group, policy));
  auto stencils = arguments_text(group->stencil) + looked_up_text(group->stencil) +
                  stencil_text("Stencil", *group, policy);
  if (policy.two_stages != 0) {
    stencils += stencil_text("Rows", *group->rows, policy) +
                stencil_text("Columns", *group->columns, policy);
  }
  const auto name = template_name(*group, policy);
  return {name + ".cuh",
          fmt::format(R"({}{}
__global__ void {} stencil_kernel(const __grid_constant__ Launch<Stencil> launch) {{
{}  Totals<Stencil, {}> totals;
  if (totals.does_other_task(launch)) return;
  {}<{}, Policy>(launch, totals);
  totals.hand_in(launch);
}}
)",
                      stencils, policy_text(*group, policy), register_limit(*group, policy),
                      policy.start_early != 0 ? "  await_turn();\n" : "", policy.fused_steps, name,
                      policy.two_stages != 0 ? "Stencil, Rows, Columns" : "Stencil")};
}

std::vector<Source> kernel_sources(const Schedule& schedule) {
  std::vector<Source> sources(schedule.size());
  std::transform(schedule.begin(), schedule.end(), sources.begin(), kernel_source);
  return sources;
}

std::string hash_of_source(const Source& source) {
  const auto quoted = split(source.text.substr(0, source.text.find('\n')), '"');
  const auto included = quoted.size() > 1 ? hash_of_template(quoted[1]) : "";
  return content_hash(included + join(source.options, " ") + source.text);
}

std::string hash_of_sources(const std::vector<Source>& sources) {
  std::string hashes;
  for (const auto& source : sources) hashes += hash_of_source(source);
  return content_hash(hashes);
}

}  // namespace stenciltune::core
