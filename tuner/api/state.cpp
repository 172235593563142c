#include "api/state.hpp"

#include <algorithm>

#include "cuda/device.hpp"
#include "tuning/load_problem.hpp"

namespace stenciltune {
namespace {

template <class Variant>
Variant load_variant(const core::Config& config, std::optional<int> channels,
                     bool is_part = false) {
  auto problem = core::load_problem(config, {.channels = channels, .is_part = is_part});
  const auto* stencil = dynamic_cast<const core::StencilProblem*>(problem.get());
  return {std::move(problem), stencil, stencil != nullptr ? stencil->stencil().channels : 0,
          is_part};
}

Description describe(const core::Config& config, const core::StencilProblem* problem) {
  Description description{config.name};
  if (problem == nullptr) return description;
  const auto& stencil = problem->stencil();
  for (const auto& input : stencil.inputs)
    description.inputs.push_back({input.name, static_cast<Type>(input.type)});
  for (const auto& output : stencil.outputs) {
    description.outputs.push_back({output.name, static_cast<Type>(output.type)});
    description.leaves_margin |= stencil.has_margin() && !output.feeds && !output.is_reduction();
  }
  for (const auto& argument : stencil.arguments)
    description.arguments.push_back({argument.name, argument.shape});
  description.dimensions = stencil.dimensions;
  description.channels = core::states_channels(config) ? stencil.channels : 0;
  description.steps = stencil.steps;
  return description;
}

/// What the first view says whose image has the stencil's channels.
int channels_of(const core::Stencil& stencil, Views inputs, Views outputs) {
  for (const auto& [views, images] :
       {std::pair{inputs, &stencil.inputs}, {outputs, &stencil.outputs}}) {
    for (std::size_t i = 0; i < std::min(views.size(), images->size()); ++i) {
      const auto& image = (*images)[i];
      if (views[i].channels != 0 && !image.has_own_channels && !image.is_reduction())
        return views[i].channels;
    }
  }
  return 0;
}

Match to_public(const core::Match& found, const core::Launch& first) {
  Match match{found.configuration, static_cast<MatchKind>(found.kind), first.block, first.grid,
              first.shared_bytes};
  if (!found.source) return match;
  const auto& [record, trial] = found.source->winner;
  match.time_ms = trial.timing.time_ms;
  match.floor_ms = record.baseline.floor_ms;
  match.tuned_gpu = record.gpu;
  match.tuned_size = record.job.size;
  match.is_stale = found.is_stale;
  match.is_unvalidated = record.problem.validation == core::Validation::none;
  return match;
}

/// A stencil's comes from its plan, which takes no source text and no list of every launch.
core::Launch first_launch(const core::Problem& problem, const core::StencilProblem* stencil,
                          const core::Configuration& configuration, const core::Job& job) {
  if (stencil == nullptr) return problem.program(configuration, job).launches.at(0);
  const auto plan = core::launch_plan(stencil->pipeline(), stencil->schedule(configuration, job));
  const auto& kernel = plan.kernels.front();
  auto grid = host::grid_of(plan, kernel, core::extent_of(job.size));
  for (const int axis : {1, 2}) grid[axis] = std::min(grid[axis], core::max_grid_yz);
  return {grid, kernel.block, kernel.shared_bytes};
}

}  // namespace

Stencil::State::State(std::shared_ptr<Library::State> library, core::Config config,
                      core::Configuration settings)
    : library_(std::move(library)),
      config_(std::move(config)),
      settings_(std::move(settings)),
      own_(load_variant<Variant>(config_, std::nullopt)),
      description_(describe(config_, own_.stencil)) {
  if (own_.stencil != nullptr) core::to_wishes(settings_);  // Refuses a wrong name or value now.
}

const Stencil::State::Variant& Stencil::State::variant(int channels) {
  if (channels == 0 || channels == own_.channels) return own_;
  if (description_.channels != 0)
    core::refuse("{} has {} channel(s), not {}", config_.name, description_.channels, channels);
  // So few are valid that the memo never drops one.
  return *other_variants_.get(channels, [&] { return load_variant<Variant>(config_, channels); });
}

const Stencil::State::Variant& Stencil::State::variant_for(Views inputs, Views outputs) {
  // Where the config fixes them, a view that disagrees gets an error with its own name.
  return variant(description_.channels != 0 ? 0 : channels_of(model(0), inputs, outputs));
}

const Stencil::State::Variant& Stencil::State::part_of(const Variant& whole) {
  const int channels = launchable(whole).stencil().channels;
  return *parts_.get(channels, [&] { return load_variant<Variant>(config_, channels, true); });
}

const core::StencilProblem& Stencil::State::launchable(const Variant& variant) const {
  if (variant.stencil == nullptr) {
    core::refuse(
        "{}: is your own kernel; launch it with the parameters, block and grid from best()",
        config_.origin);
  }
  return *variant.stencil;
}

core::Job Stencil::State::job(const Variant& variant, const Size& size, const JobOptions& options) {
  core::check_size(size);
  auto job = variant.problem->job(size);
  if (options.alignment < 0) core::refuse("an alignment cannot be {}", options.alignment);
  if (variant.stencil == nullptr) {
    if (options.steps > 1) core::refuse("only a stencil has steps");
    return job;
  }
  job.steps = core::checked_steps(variant.stencil->stencil(), options.steps);
  const int offsets = options.alignment | core::full_alignment;
  const int alignment = options.alignment == 0 ? job.alignment : offsets & -offsets;
  job.is_region = alignment < job.alignment;  // So that tuning's rows are no better aligned.
  job.alignment = alignment;
  return job;
}

Stencil::State::Key Stencil::State::key(const Variant& variant, const core::Job& job,
                                        int device) const {
  return {static_cast<std::int64_t>(library_->generation.load()),
          device,
          variant.channels,
          variant.is_part ? 1 : 0,
          job.size.width,
          job.size.height,
          job.size.depth,
          job.steps,
          job.alignment};
}

std::shared_ptr<const core::WinnerIndex> Stencil::State::winners(const Variant& variant) {
  const auto open = [&] {
    return core::WinnerIndex(*variant.problem, {library_->database, core::Access::read});
  };
  const auto generation = library_->generation.load();
  return winners_.get({generation, variant.channels, variant.is_part}, open, generation);
}

core::Gpu Stencil::State::gpu(const Variant& variant, const std::string& name, int device) {
  if (!name.empty()) return winners(variant)->gpu_named(name);
  return *devices_.get(device, [&] { return core::describe_gpu(device); });
}

std::shared_ptr<const Stencil::State::Answer> Stencil::State::answer(const Variant& variant,
                                                                     const core::Job& job,
                                                                     const std::string& gpu_name,
                                                                     int device) {
  return answers_.get({key(variant, job, device), gpu_name}, [&] {
    const auto& problem = *variant.problem;
    const auto target = gpu(variant, gpu_name, device);
    auto found = winners(variant)->look_up(target, job, library_->cache);
    if (!settings_.empty()) {
      auto adapted = problem.with_settings(found.configuration, settings_, target, job);
      // The stored time is not that of another configuration.
      if (adapted != found.configuration) found = {std::move(adapted)};
    }
    if (variant.stencil != nullptr)
      found = core::KernelChecks(*variant.stencil, library_->kernels, target, job).on_cpu(found);
    return Answer{
        found, to_public(found, first_launch(problem, variant.stencil, found.configuration, job))};
  });
}

std::shared_ptr<const core::Launcher> Stencil::State::launcher(const Variant& variant,
                                                               const core::Job& job, int device) {
  return launchers_.get(key(variant, job, device), [&] {
    const auto& problem = launchable(variant);
    core::check_size(problem.stencil(), job.size);
    const auto wanted = answer(variant, job, {}, device);
    const auto ready = core::KernelChecks(problem, library_->kernels, gpu(variant, {}, device), job)
                           .on_gpu(wanted->found, device);
    if (ready.match.kind != wanted->found.kind) ++library_->generation;  // So that look-ups say so.
    return core::Launcher(problem.pipeline(), ready, job);
  });
}

}  // namespace stenciltune
