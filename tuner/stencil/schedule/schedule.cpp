#include "stencil/schedule/schedule.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace stenciltune::core {
namespace {

constexpr std::string_view group_prefix = "group";

bool has_users_image(const Pipeline& pipeline, int form, const Group& group) {
  const auto is_users = [&](int image) {
    return !pipeline.is_stage(form, image) || pipeline.home_of(form, image) >= 0;
  };
  return std::any_of(group.sources.begin(), group.sources.end(), is_users) ||
         std::any_of(group.results.begin(), group.results.end(), is_users);
}

ScheduledGroup group_from(const Pipeline& pipeline, int first_level, const Policy& wished,
                          const Job& job, std::vector<Adjustment>* adjustments = nullptr) {
  const int form = pipeline.form_of(wished);
  if (const auto* volume =
          wished.spread_rows != 0 && first_level == 0 ? pipeline.as_volume(form) : nullptr) {
    const auto policy = fit(*volume, wished, job, adjustments);
    if (policy.spread_rows != 0 && policy.fused_levels == volume->level_count())
      return {volume, policy};
    if (adjustments != nullptr) adjustments->clear();
  }
  for (int count = pipeline.longest_group(form, first_level, wished.fused_levels);;
       count = pipeline.longest_group(form, first_level, count - 1)) {
    const auto& group = pipeline.group(form, first_level, count);
    const auto policy = fit(group, wished, job_of(pipeline, form, group, job), adjustments);
    if (policy.fused_levels == count) return {&group, policy};
  }
}

}  // namespace

std::pair<std::optional<int>, std::string> split_parameter_name(const std::string& name) {
  const auto end = name.find('_');
  if (name.starts_with(group_prefix) && end != std::string::npos) {
    const auto number = parse_integer(name.substr(group_prefix.size(), end - group_prefix.size()));
    if (number && *number >= 1 && *number <= max_stages + max_images)
      return {static_cast<int>(*number - 1), name.substr(end + 1)};
  }
  return {std::nullopt, name};
}

Wishes to_wishes(const Configuration& configuration, Wishes wishes) {
  Configuration for_all;
  for (const auto& setting : configuration) {
    if (split_parameter_name(setting.first).first) continue;
    for_all.insert(setting);
    for (auto& [group, own] : wishes.by_group) own.erase(setting.first);
  }
  const auto base = to_policy(for_all, wishes.base);
  // The groups of another cut are other groups.
  if (for_all.contains("fused_levels") || base.inline_stages != wishes.base.inline_stages ||
      base.whole_windows != wishes.base.whole_windows)
    wishes.by_group.clear();
  wishes.base = base;
  for (const auto& [name, value] : configuration) {
    const auto [group, parameter] = split_parameter_name(name);
    if (!group) continue;
    const auto& field = policy_field(parameter);
    if (field.is_of_form())
      refuse("{}: {} holds for all groups, and takes no prefix", quote(name), field.name);
    wishes.by_group[*group][parameter] = std::int64_t{field.checked(value)};
  }
  return wishes;
}

Job job_of(const Pipeline& pipeline, int form, const Group& group, Job job) {
  if (!has_users_image(pipeline, form, group)) job.alignment = full_alignment;
  return job;
}

Schedule schedule_for(const Pipeline& pipeline, const Wishes& wishes, const Job& job,
                      std::vector<std::vector<Adjustment>>* adjustments) {
  const int form = pipeline.form_of(wishes.base);
  const auto base = pipeline.in_form(wishes.base, form);
  Schedule schedule;
  for (int level = 0; level < pipeline.level_count(form);
       level += schedule.back().group->level_count()) {
    const auto own = wishes.by_group.find(static_cast<int>(schedule.size()));
    schedule.push_back(group_from(
        pipeline, level, own == wishes.by_group.end() ? base : to_policy(own->second, base), job,
        adjustments != nullptr ? &adjustments->emplace_back() : nullptr));
  }
  return schedule;
}

const ScheduledGroup& lead_of(const Pipeline& pipeline, const Schedule& schedule, const Job& job) {
  const auto weight = [&](const ScheduledGroup& kernel) {
    return std::pair(job.alignment < full_alignment &&
                         has_users_image(pipeline, pipeline.form_of(kernel.policy), *kernel.group),
                     kernel.group->term ? kernel.group->wide()->window->cell_count()
                                        : kernel.group->shared.operations);
  };
  return *std::max_element(schedule.begin(), schedule.end(),
                           [&](const auto& a, const auto& b) { return weight(a) < weight(b); });
}

Wishes wishes_for(const Pipeline& pipeline, const Schedule& schedule, const Job& job) {
  Wishes wishes{lead_of(pipeline, schedule, job).policy};
  if (schedule.size() == 1) return wishes;
  auto& base = wishes.base;
  for (const auto& kernel : schedule)
    base.fused_levels = std::max(base.fused_levels, kernel.policy.fused_levels);
  int level = 0;
  for (int index = 0; index < std::ssize(schedule);
       level += schedule[index++].group->level_count()) {
    if (group_from(pipeline, level, base, job) == schedule[index]) continue;
    for (const auto& field : policy_fields()) {
      const std::int64_t value = schedule[index].policy.*field.member;
      if (value != base.*field.member) wishes.by_group[index].emplace(field.name, value);
    }
  }
  return wishes;
}

Configuration to_configuration(const Pipeline& pipeline, const Schedule& schedule, const Job& job) {
  const auto wishes = wishes_for(pipeline, schedule, job);
  auto configuration = to_configuration(wishes.base, pipeline.has_cuts());
  for (const auto& [group, own] : wishes.by_group) {
    for (const auto& [name, value] : own)
      configuration.emplace(fmt::format("{}{}_{}", group_prefix, group + 1, name), value);
  }
  return configuration;
}

int least_alignment(const Pipeline& pipeline, const Schedule& schedule) {
  Job job{.size = {}, .alignment = 1};
  const auto changes = [&](const ScheduledGroup& kernel) {
    const auto& [group, policy] = kernel;
    return fit(*group, policy, job_of(pipeline, pipeline.form_of(policy), *group, job)) != policy;
  };
  while (job.alignment < full_alignment && std::any_of(schedule.begin(), schedule.end(), changes))
    job.alignment *= 2;
  return job.alignment;
}

std::string_view obstacle_to(const Schedule& schedule, const Gpu& gpu) {
  for (const auto& [group, policy] : schedule) {
    if (const auto obstacle = obstacle_to(*group, policy, gpu); !obstacle.empty()) return obstacle;
  }
  return {};
}

}  // namespace stenciltune::core
