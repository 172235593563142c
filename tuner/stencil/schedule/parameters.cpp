#include "stencil/schedule/parameters.hpp"

#include <array>
#include <bit>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "stencil/schedule/fitting.hpp"
#include "stencil/schedule/rules_of_thumb.hpp"

namespace stenciltune::core {
namespace {

using Values = std::vector<int>;

Values doubling(int first, int last) {
  Values values;
  for (int value = first; value <= last; value *= 2) values.push_back(value);
  return values;
}

Values off_or_on(bool is_offered) { return is_offered ? Values{0, 1} : Values{0}; }

template <int... values>
Values always(const Group& /*group*/, const Job& /*job*/) {
  return {values...};
}

template <bool (*suits)(const Group&)>
Values where(const Group& group, const Job& /*job*/) {
  return off_or_on(suits(group));
}

bool is_3d(const Group& group) { return group.stencil.dimensions == 3; }
bool fuses_steps(const Group& group, const Job& job) {
  return job.steps > 1 && group.can_fuse_steps();
}

bool exchanges_rows(const Group& group, const Job& job) {
  return is_3d(group) && (fuses_steps(group, job) || group.level_count() > 1);
}

Values block_heights(const Group& group, const Job& /*job*/) {
  return is_3d(group) ? Values{1, 2, 4, 8, 12, 16} : Values{1, 2, 4, 8, 16};
}

Values step_counts(const Group& group, const Job& job) {
  if (!fuses_steps(group, job)) return {1};
  if (has_many_fields(group)) return {1, 2, 4};
  if (is_3d(group)) return {1, 2, 3, 4, 6};
  return is_brief(group, job) ? Values{1, 2, 4, 6, 8, 12, 16} : Values{1, 2, 4, 6, 8, 12};
}

Values strip_lengths(const Group& group, const Job& job) {
  if (is_brief(group, job)) return {0, 1, 2, 4, 8, 16, 32, 64};
  std::set lengths{0, 16, 32, 48, 64, 96, 128, 192, 256, 384};
  // Few blocks exchange rows at once, so their count has to come out as whole waves.
  const auto depth =
      static_cast<int>(std::min<std::int64_t>(group.stencil.grid_size(job.size).depth, 65536));
  for (int strips = 1; exchanges_rows(group, job) && strips <= 12 && depth >= 16 * strips; ++strips)
    lengths.insert(divide_up(depth, strips));
  return {lengths.begin(), lengths.end()};
}

Values register_caps(const Group& group, const Job& job) {
  if (is_3d(group) && suits_late_halos(group)) return {0, 80, 96, 128, 168};
  return suits_interleaving(group) || fuses_steps(group, job) ? Values{0, 128, 168} : Values{0};
}

Values tile_heights(const Group& group, const Job& job) {
  if (is_3d(group))
    return exchanges_rows(group, job) ? Values{1, 2, 3, 4, 5, 6, 8} : Values{1, 2, 4};
  if (fuses_steps(group, job) || suits_two_stages(group)) return {1, 2, 3, 4, 6, 8, 12, 16};
  return {1, 2, 3, 4, 6, 8};
}

// clang-format off
#define OFFERS(...) []([[maybe_unused]] const Group& group, [[maybe_unused]] const Job& job) -> Values { return __VA_ARGS__; }
constexpr std::array<PolicyField, 32> fields{{
    {"block_size_x", &Policy::block_size_x, 1, 1024, always<16, 32, 64, 128, 256>},
    {"block_size_y", &Policy::block_size_y, 1, 1024, block_heights},
    {"block_size_z", &Policy::block_size_z, 1, 64, OFFERS(doubling(1, is_3d(group) ? 2 : 1))},
    {"tile_size_x", &Policy::tile_size_x, 1, 64, OFFERS(doubling(1, 2 * full_width_tile(group.stencil, suits_split_channels(group))))},
    {"tile_stride_x", &Policy::tile_stride_x, 0, 1, always<0, 1>},
    {"split_channels", &Policy::split_channels, 0, 1, where<suits_split_channels>},
    {"realign", &Policy::realign, 0, 1, OFFERS(off_or_on(job.alignment < full_alignment))},
    {"load_bytes", &Policy::load_bytes, 1, 16, OFFERS(doubling(narrowest_element(group.stencil.inputs), 16))},
    {"store_bytes", &Policy::store_bytes, 1, 16, OFFERS(doubling(narrowest_element(group.stencil.outputs), 16))},
    {"tile_size_y", &Policy::tile_size_y, 1, 64, tile_heights},
    {"tile_size_z", &Policy::tile_size_z, 1, 64, OFFERS(doubling(1, is_3d(group) ? 4 : 1))},
    {"use_registers", &Policy::use_registers, 0, 1, OFFERS({has_modest_tile(group) ? 1 : 0})},
    {"use_shmem", &Policy::use_shmem, 0, 1, always<0, 1>},
    {"two_stages", &Policy::two_stages, 0, 1, where<suits_two_stages>},
    {"fused_steps", &Policy::fused_steps, 1, 32, step_counts},
    {"strip_length", &Policy::strip_length, 0, 65536, strip_lengths},
    {"prefetch", &Policy::prefetch, 0, 256, OFFERS({0, usual_prefetch(group)})},
    {"queued_tiles", &Policy::queued_tiles, 0, 8, always<0, 1, 2>},
    {"share_queue", &Policy::share_queue, 0, 1, where<suits_shared_queue>},
    {"share_partials", &Policy::share_partials, 0, 1, where<suits_shared_partials>},
    {"late_halos", &Policy::late_halos, 0, 1, where<suits_late_halos>},
    {"pack_lanes", &Policy::pack_lanes, 0, 1, where<suits_packed_lanes>},
    {"interleave", &Policy::interleave, 0, 1, where<suits_interleaving>},
    {"use_shuffle", &Policy::use_shuffle, 0, 1, always<0, 1>},
    {"max_registers", &Policy::max_registers, 0, 255, register_caps},
    {"start_early", &Policy::start_early, 0, 1, OFFERS(off_or_on(suits_early_start(group, job)))},
    {"stagger_warps", &Policy::stagger_warps, 0, 1, OFFERS(off_or_on(exchanges_rows(group, job)))},
    {"unrolled_tiles", &Policy::unrolled_tiles, 1, 4, OFFERS(doubling(1, exchanges_rows(group, job) ? 2 : 1))},
    {"spread_rows", &Policy::spread_rows, 0, 1, OFFERS(off_or_on(!is_3d(group) && fuses_steps(group, job) && is_brief(group, job)))},
    {"fused_levels", &Policy::fused_levels, 1, 32, nullptr},
    {"inline_stages", &Policy::inline_stages, 0, 1, nullptr},
    {"whole_windows", &Policy::whole_windows, 0, 1, nullptr},
}};
#undef OFFERS
// clang-format on

}  // namespace

int PolicyField::checked(const ParameterValue& value) const {
  const auto given = to_value(value);
  const bool is_width = is_power_of_two();
  const bool is_in_range = given.is_number() && given.real() >= least && given.real() <= most;
  const int number = is_in_range ? static_cast<int>(given.real()) : 0;
  if (!is_in_range || number != given.real() ||
      (is_width && !std::has_single_bit(static_cast<unsigned>(number)))) {
    refuse("{} must be a {} from {} to {}, not {}", name,
           is_width ? "power of two" : "whole number", least, most, quote(to_string(value)));
  }
  return number;
}

std::span<const PolicyField> policy_fields() { return fields; }

const PolicyField& policy_field(std::string_view name) {
  for (const auto& field : fields) {
    if (field.name == name) return field;
  }
  std::vector<std::string> names;
  names.reserve(fields.size());
  for (const auto& field : fields) names.emplace_back(field.name);
  refuse("unknown parameter {}{}", quote(name), suggest(name, names));
}

Policy to_policy(const Configuration& configuration, Policy base) {
  for (const auto& [name, value] : configuration) {
    const auto& field = policy_field(name);
    base.*field.member = field.checked(value);
  }
  return base;
}

Configuration to_configuration(const Policy& policy, bool has_cut) {
  Configuration configuration;
  for (const auto& field : fields) {
    if (has_cut || !field.is_of_cut())
      configuration.emplace(field.name, std::int64_t{policy.*field.member});
  }
  return configuration;
}

}  // namespace stenciltune::core
