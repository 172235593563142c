#include "stencil/schedule/default_space.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "space/read_space.hpp"
#include "stencil/schedule/candidates.hpp"
#include "stencil/schedule/cuts.hpp"
#include "stencil/schedule/rules_of_thumb.hpp"
#include "stencil/schedule/wide_policies.hpp"

namespace stenciltune::core {
namespace {

using Member = int Policy::*;
using Values = std::vector<int>;

/// Those that any level is offered, or all of them fused.
Values default_values(const PolicyField& field, const Pipeline& pipeline, const Gpu& gpu,
                      const Job& job, std::map<const Group*, std::vector<Policy>>& of_wide_groups) {
  if (field.member == &Policy::fused_levels) return even_cuts(pipeline);
  std::set<int> values;
  for (int form = 0; form < pipeline.form_count(); ++form) {
    if (field.is_of_cut()) {
      values.insert(pipeline.in_form({}, form).*field.member);
      continue;
    }
    const auto add = [&](int first_level, int count) {
      const auto& group = pipeline.group(form, first_level, count);
      auto& wide = of_wide_groups[&group];
      if (group.term && wide.empty()) wide = wide_candidates(group, gpu, job);
      const auto offered = group.term ? wide_values(field, group, wide) : field.offered(group, job);
      values.insert(offered.begin(), offered.end());
    };
    for (int level = 0; level < pipeline.level_count(form); ++level) add(level, 1);
    if (field.member != &Policy::use_registers)
      add(0, pipeline.longest_group(form, 0, even_cuts(pipeline).back()));
  }
  return {values.begin(), values.end()};
}

Policy with_widest_accesses(Policy policy) {
  policy.load_bytes = policy.store_bytes = full_alignment;
  return policy;
}

/// What the constraints of one space share.
struct Context {
  std::shared_ptr<const Pipeline> pipeline;
  Gpu gpu;
  Job job;
  std::vector<Values> values;
  std::vector<Member> listed;

  Policy policy_at(const Point& point) const {
    Policy policy;
    for (std::size_t i = 0; i < values.size(); ++i)
      policy.*policy_fields()[i].member = values[i][point[i]];
    return policy;
  }

  /// A rule of thumb prunes the default values only, never what a user has listed.
  bool any_is_listed(std::initializer_list<Member> members) const {
    return std::find_first_of(listed.begin(), listed.end(), members.begin(), members.end()) !=
           listed.end();
  }

  bool has_sensible_block(const Policy& p) const {
    if (any_is_listed({&Policy::block_size_x, &Policy::block_size_y, &Policy::block_size_z})) {
      return p.threads() <= max_threads_per_block;
    }
    return p.threads() >= 64 && p.threads() <= 512;
  }

  /// It is not yet known which group leads, so any level will do.
  bool has_possible_accesses(const Policy& p) const {
    const Policy row{.tile_size_x = p.tile_size_x,
                     .tile_stride_x = p.tile_stride_x,
                     .split_channels = p.split_channels,
                     .realign = p.realign,
                     .load_bytes = p.load_bytes,
                     .store_bytes = p.store_bytes};
    for (int form = 0; form < pipeline->form_count(); ++form) {
      for (int level = 0; level < pipeline->level_count(form); ++level) {
        const auto& group = pipeline->group(form, level, 1);
        if (group.term ? p.tile_stride_x + p.split_channels + p.realign == 0
                       : fit(group, row, job) == row)
          return true;
      }
    }
    return false;
  }

  /// Fitting finds this too, but only once all parameters are chosen, which makes a count slow.
  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): all constraints are members.
  bool streams_if_it_must(const Policy& p) const {
    if (p.strip_length == 0) return p.prefetch == 0 && p.queued_tiles == 0;
    return p.use_shmem == 0 && p.two_stages == 0 && p.tile_stride_x == 0 &&
           p.block_size_x % warp_size == 0 && (p.prefetch == 0 || p.queued_tiles == 0);
  }

  /// The further techniques are tried only where a thread's accesses are already the widest.
  bool builds_on_wide_accesses(const Group& group, const Policy& p) const {
    const bool goes_further = p.strip_length > 0 || p.pack_lanes != 0 || p.use_shuffle != 0 ||
                              p.share_partials != 0 || p.two_stages != 0;
    if (!goes_further ||
        any_is_listed({&Policy::tile_size_x, &Policy::load_bytes, &Policy::store_bytes,
                       &Policy::strip_length, &Policy::pack_lanes, &Policy::use_shuffle,
                       &Policy::share_partials})) {
      return true;
    }
    const auto widest = fit(group, with_widest_accesses(p), job);
    return p.tile_size_x >= narrowest_tile(group, p.split_channels != 0) && p.tile_stride_x == 0 &&
           p.store_bytes == widest.store_bytes &&
           (p.load_bytes == widest.load_bytes || p.realign != 0);
  }

  /// As it stands, whatever its groups' policies.
  bool is_runnable(const Configuration& configuration) const {
    try {
      const auto schedule = schedule_for(*pipeline, to_wishes(configuration), job);
      return to_configuration(*pipeline, schedule, job) == configuration &&
             obstacle_to(schedule, gpu).empty();
    } catch (const Error&) {
      return false;  // A newer release may have stored it.
    }
  }

  bool is_valid(const Policy& p) const {
    const bool tile_is_listed =
        any_is_listed({&Policy::tile_size_x, &Policy::tile_size_y, &Policy::tile_size_z,
                       &Policy::fused_steps, &Policy::fused_levels});
    const bool sharing_is_listed = any_is_listed(
        {&Policy::share_partials, &Policy::tile_size_x, &Policy::load_bytes, &Policy::store_bytes});
    const auto schedule = schedule_for(*pipeline, {p}, job);
    if (wishes_for(*pipeline, schedule, job).base != p) return false;
    const auto& [group, policy] = lead_of(*pipeline, schedule, job);
    const auto is_worth_trying = [&](const ScheduledGroup& kernel) {
      return tile_is_listed || is_modest(*kernel.group, kernel.policy);
    };
    return (group->term ||
            (builds_on_wide_accesses(*group, policy) &&
             (sharing_is_listed || shares_where_it_must(*group, policy)) &&
             (any_is_listed({&Policy::max_registers}) || caps_usefully(*group, policy)))) &&
           std::all_of(schedule.begin(), schedule.end(), is_worth_trying) &&
           obstacle_to(schedule, gpu).empty();
  }
};

std::size_t index_of(std::string_view name) { return &policy_field(name) - policy_fields().data(); }

std::vector<Parameter> listed_policy_parameters(const Config& config) {
  if (const auto section = config.root().find("ConfigurationSpace"))
    section->allow_keys({"TuningParameters", "Conditions"});
  std::vector<Parameter> parameters;
  for (const auto& field : listed_parameters(config)) {
    auto parameter = read_parameter(field);
    const auto* known = field.at("Name").within([&] { return &policy_field(parameter.name); });
    field.at("Values").within([&] {
      for (auto& value : parameter.values) value = std::int64_t{known->checked(value)};
    });
    parameters.push_back(std::move(parameter));
  }
  return parameters;
}

}  // namespace

Space stencil_space(const std::shared_ptr<const Pipeline>& pipeline, const Config& config,
                    const Gpu& gpu, const Job& job) {
  const auto context = std::make_shared<Context>(Context{pipeline, gpu, job, {}, {}});
  std::map<const Group*, std::vector<Policy>> of_wide_groups;
  for (const auto& field : policy_fields()) {
    if (pipeline->has_cuts() || !field.is_of_cut())
      context->values.push_back(default_values(field, *pipeline, gpu, job, of_wide_groups));
  }
  for (const auto& parameter : listed_policy_parameters(config)) {
    if (index_of(parameter.name) >= context->values.size()) continue;  // There is no cut to choose.
    auto& values = context->values[index_of(parameter.name)];
    values.clear();
    for (const auto& value : parameter.values)
      values.push_back(static_cast<int>(std::get<std::int64_t>(value)));
    context->listed.push_back(policy_field(parameter.name).member);
  }

  Space space;
  for (std::size_t i = 0; i < context->values.size(); ++i) {
    auto& parameter =
        space.parameters.emplace_back(Parameter{std::string(policy_fields()[i].name), {}});
    for (const std::int64_t value : context->values[i]) parameter.values.emplace_back(value);
  }
  const auto constrain = [&](std::size_t last, bool (Context::*test)(const Policy&) const) {
    space.constraints.push_back({last, [context, test](const Point& point) {
                                   return (*context.*test)(context->policy_at(point));
                                 }});
  };
  constrain(index_of("block_size_z"), &Context::has_sensible_block);
  constrain(index_of("store_bytes"), &Context::has_possible_accesses);
  constrain(index_of("queued_tiles"), &Context::streams_if_it_must);
  constrain(space.parameters.size() - 1, &Context::is_valid);
  add_conditions(config, space);
  if (pipeline->has_cuts() && !config.root().find("ConfigurationSpace")) {
    space.admits = [context](const Configuration& configuration) {
      return context->is_runnable(configuration);
    };
  }
  space.adapt = [context](const Configuration& configuration, const std::string& changed) {
    const auto& levels = *context->pipeline;
    auto policy = to_policy(configuration);
    if (!changed.ends_with("_bytes")) policy = with_widest_accesses(policy);
    const auto schedule = schedule_for(levels, {policy}, context->job);
    return to_configuration(wishes_for(levels, schedule, context->job).base, levels.has_cuts());
  };
  return space;
}

}  // namespace stenciltune::core
