#include "stencil/stencil_problem.hpp"

#include <algorithm>

#include "space/nearest_valid.hpp"
#include "stencil/codegen/kernel_source.hpp"
#include "stencil/codegen/template_text.hpp"
#include "stencil/images.hpp"
#include "stencil/lower/part.hpp"
#include "stencil/schedule/cost_model.hpp"
#include "stencil/schedule/cuts.hpp"
#include "stencil/schedule/default_space.hpp"
#include "stencil/schedule/rescale.hpp"
#include "stencil/schedule/rules_of_thumb.hpp"
#include "stencil/schedule/settings.hpp"
#include "stencil/schedule/starting_points.hpp"
#include "stencil/schedule/wide_policies.hpp"
#include "stencil/small_jobs.hpp"

namespace stenciltune::core {
namespace {

/// A multiple of each number of fused steps that is likely to win.
int steps_to_search_on(const Pipeline& pipeline, const Job& job) {
  constexpr double bytes_of_a_slow_step = 5e8;
  const auto& last = pipeline.group(0, pipeline.level_count(0) - 1, 1);
  if (is_brief(last, job)) return 96;
  if (bytes_of_pass(last, job) < bytes_of_a_slow_step) return 24;
  if (has_many_fields(last)) return 4;
  return last.stencil.dimensions == 3 ? 12 : 24;
}

/// Each with the nearest values that the space lists, where that leaves it valid.
std::vector<Configuration> moved_inside(const Space& space,
                                        const std::vector<Configuration>& wanted) {
  std::vector<Configuration> inside;
  for (const auto& configuration : wanted) {
    auto point = closest_point(space, configuration);
    if (!space.contains(point))
      point = closest_point(space, space.adapt(space.configuration(point), ""));
    if (space.contains(point)) inside.push_back(space.configuration(point));
  }
  if (!inside.empty()) return inside;
  if (const auto point = nearest_valid(space, wanted.front()))
    inside.push_back(space.configuration(*point));
  return inside;
}

int real_operations_of(const Group& level) {
  const auto* wide = level.wide();
  const bool multiplies = wide != nullptr && wide->is_real && wide->window->fold == Fold::weighted;
  return std::min(level.direct.real_operations, level.shared.real_operations) +
         (multiplies ? wide->window->cell_count() : 0);
}

/// A step, in the form that has the fewest.
double least_real_operations(const Pipeline& pipeline, const Size& size) {
  std::vector<double> sums(pipeline.form_count());
  for (int form = 0; form < pipeline.form_count(); ++form) {
    for (int index = 0; index < pipeline.level_count(form); ++index) {
      const auto& level = pipeline.group(form, index, 1);
      sums[form] +=
          columns_of(level.stencil, size) * level.stencil.planes * real_operations_of(level);
    }
  }
  return *std::min_element(sums.begin(), sums.end());
}

}  // namespace

StencilProblem::StencilProblem(Config config, const Overrides& overrides)
    : config_(std::move(config)) {
  auto whole = read_stencil(config_, overrides);
  identity_ = {config_.name, identity_of(whole), template_version()};  // A part has its winners.
  pipeline_ = std::make_shared<const Pipeline>(
      overrides.is_part ? as_part(std::move(whole)) : std::move(whole),
      config_.root().find("ConfigurationSpace").has_value());
  // Building a space checks the config's parameters and conditions.
  if (config_.root().find("ConfigurationSpace"))
    stencil_space(pipeline_, config_, assumed_gpu(), {});
}

std::vector<Size> StencilProblem::sizes() const {
  if (!stencil().sizes.empty()) return stencil().sizes;
  return {stencil().dimensions == 3 ? Size{512, 512, 512} : Size{1920, 1080}};
}

Job StencilProblem::job(const Size& size) const {
  check_size(stencil(), size);
  return {size, stencil().steps, dense_alignment(stencil(), size)};
}

Job StencilProblem::shortened(const Job& job) const {
  auto shorter = job;
  shorter.steps = std::min(job.steps, steps_to_search_on(*pipeline_, job));
  return shorter;
}

std::vector<Job> StencilProblem::awkward_jobs() const { return awkward_jobs_for(*pipeline_); }

Space StencilProblem::space(const Gpu& gpu, const Job& job) const {
  return stencil_space(pipeline_, config_, gpu, job);
}

std::vector<Configuration> StencilProblem::starting_points(const Gpu& gpu, const Job& job) const {
  std::vector<Configuration> points;
  for (const auto& schedule : starting_schedules(*pipeline_, gpu, job))
    points.push_back(to_configuration(*pipeline_, schedule, job));
  if (!config_.root().find("ConfigurationSpace")) return points;
  // A space can be empty for one job, as when it lists accesses too wide for that job's rows.
  auto inside = moved_inside(space(gpu, job), points);
  return inside.empty() ? points : inside;
}

Configuration StencilProblem::first_pick(const Gpu& gpu, const Job& job) const {
  if (config_.root().find("ConfigurationSpace")) return Problem::first_pick(gpu, job);
  return to_configuration(*pipeline_, starting_schedules(*pipeline_, gpu, job, 1).front(), job);
}

Configuration StencilProblem::plain_configuration() const {
  auto policy = plain_policy;
  policy.whole_windows = pipeline_->tries_unrolled() ? 0 : 1;
  return to_configuration(*pipeline_, schedule_for(*pipeline_, {policy}, {}), {});
}

bool StencilProblem::can_borrow(const Configuration& configuration, const Gpu& /*gpu*/,
                                const Job& job) const {
  // Most of such a tile is overlap, which only a small job can afford.
  const auto spreads = configuration.find("spread_rows");
  return spreads == configuration.end() || spreads->second == ParameterValue{std::int64_t{0}} ||
         is_brief(pipeline_->group(0, 0, 1), job);
}

Configuration StencilProblem::rescaled(const Configuration& winner, const Job& tuned,
                                       const Gpu& gpu, const Job& job) const {
  auto kernels = schedule(winner, tuned);
  for (auto& [group, policy] : kernels) {
    policy = group->term ? rescaled_wide(*group, policy, tuned, job, gpu)
                         : core::rescaled(*group, policy, tuned, job, gpu);
  }
  return to_configuration(*pipeline_, kernels, tuned);
}

std::optional<Configuration> StencilProblem::combined(const std::vector<KernelTimes>& timed,
                                                      const Job& job) const {
  // A mix could leave the space that a user has listed.
  if (timed.empty() || config_.root().find("ConfigurationSpace")) return std::nullopt;
  std::vector<TimedSchedule> schedules;
  schedules.reserve(timed.size());
  for (const auto& [configuration, times] : timed)
    schedules.push_back({schedule(configuration, job), times});
  return to_configuration(*pipeline_, fastest_mix(*pipeline_, schedules), job);
}

Configuration StencilProblem::fitted(const Configuration& configuration, const Gpu& gpu,
                                     const Job& job) const {
  auto kernels =
      schedule_for(*pipeline_, keeping_accesses_wide(to_wishes(configuration), job), job);
  if (!obstacle_to(kernels, gpu).empty())
    kernels = starting_schedules(*pipeline_, gpu, job, 1).front();
  return to_configuration(*pipeline_, kernels, job);
}

Configuration StencilProblem::with_settings(const Configuration& base,
                                            const Configuration& settings, const Gpu& gpu,
                                            const Job& job) const {
  const auto outcome = schedule_with_settings(*pipeline_, to_wishes(base), settings, gpu, job);
  if (!outcome.obstacle.empty())
    refuse("{}: these settings cannot run: {}", config_.origin, outcome.obstacle);
  return to_configuration(*pipeline_, outcome.schedule, job);
}

Program StencilProblem::program(const Configuration& configuration, const Job& job) const {
  const auto kernels = schedule(configuration, job);
  return {kernel_sources(kernels), launches_for(*pipeline_, kernels, job, stencil())};
}

double StencilProblem::compile_seconds(const Configuration& configuration, const Job& job) const {
  double longest = 0;
  for (const auto& kernel : schedule(configuration, job))
    longest = std::max(longest, estimated_compile_seconds(kernel));
  return longest;
}

std::string StencilProblem::source_hash(const Configuration& configuration, const Job& job) const {
  return hash_of_sources(kernel_sources(schedule(configuration, job)));
}

Workload StencilProblem::workload(const Job& job) const {
  if (suits_reference(stencil(), job))
    return workload_from_reference(*pipeline_, stencil(), job, cell_count(job.size));
  return {to_string(job.size), buffers_for(*pipeline_, stencil(), job),
          program(plain_configuration(), job)};
}

std::optional<Cost> StencilProblem::cost(const Job& job) const {
  Cost cost{.in_double = stencil().compute_type == ElementType::float64};
  for (const auto& input : stencil().inputs) cost.bytes += input.stored_bytes(job.size, job.steps);
  for (const auto& output : stencil().outputs)
    cost.bytes += output.stored_bytes(job.size, job.steps);
  cost.operations = job.steps * least_real_operations(*pipeline_, job.size);
  return cost;
}

}  // namespace stenciltune::core
