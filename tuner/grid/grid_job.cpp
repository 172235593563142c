#include "grid/grid_job.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "base/text.hpp"
#include "runtime/context.hpp"
#include "runtime/launcher.hpp"
#include "runtime/winner_index.hpp"
#include "stencil/model/window_stages.hpp"
#include "stencil/schedule/rules_of_thumb.hpp"

namespace stenciltune::core {
namespace {

/// A rank's images in the GPU's memory, where its caller has them in the host's.
class Mirror {
 public:
  Mirror(Machine& machine, const Stencil& stencil, const Job& job, std::vector<ImagePlace>& places)
      : machine_(machine) {
    for (std::size_t slot = 0; slot < places.size(); ++slot) {
      const bool is_input = slot < stencil.inputs.size();
      const auto shape = stencil.image_in_slot(slot).shape();
      auto box = box_copy(shape, extent_of(job.size), {}, {places[slot]});
      if (shape.is_flat()) box.extent[0] *= places[slot].length;
      const auto bytes = box.extent[0] * box.extent[1] * box.extent[2] * box.channels;
      const auto address =
          std::bit_cast<std::uint64_t>(memory_.emplace_back(machine.allocate(bytes)).get());
      box.to = host::place_with_pitch(address, box.extent[0], box.extent);
      box.to.length = places[slot].length;
      if (is_input || stencil.has_margin()) machine.copy(box, Lane::interior);
      places[slot] = box.to;
      if (!is_input) results_.push_back({box.from, box.to, box.extent, box.channels});
    }
  }

  void hand_back() const {
    for (const auto& box : results_) machine_.copy(box, Lane::interior);
    machine_.wait(Lane::interior);
  }

 private:
  Machine& machine_;
  std::vector<Machine::Memory> memory_;
  std::vector<BoxCopy> results_;
};

/// A warp lies along y. Along x, most of its lanes would idle, and the rest would part between the
/// code for the edges and for the inside.
Configuration for_short_rows(const Pipeline& pipeline, const Gpu& gpu, const Job& job) {
  const Policy vectors{.block_size_x = 1,
                       .block_size_y = 128,
                       .tile_size_x = full_width_tile(pipeline.stencil(), false),
                       .load_bytes = full_alignment,
                       .store_bytes = full_alignment};
  auto schedule = schedule_for(pipeline, {vectors}, job);
  const auto is_light = [](const ScheduledGroup& one) { return is_modest(*one.group, one.policy); };
  if (!std::ranges::all_of(schedule, is_light) || !obstacle_to(schedule, gpu).empty())
    schedule =
        schedule_for(pipeline, {{.block_size_x = 4, .block_size_y = 64, .use_registers = 0}}, job);
  return to_configuration(pipeline, schedule, job);
}

std::string hash_of(const std::vector<Argument>& arguments) {
  std::string text;
  for (const auto& argument : arguments)
    text += fmt::format("{};", fmt::join(argument.values, " "));
  return content_hash(text).substr(0, 8);
}

}  // namespace

GridJob::GridJob(Network& network, Config config, Overrides overrides, const Size& whole,
                 GridSettings settings)
    : network_(network),
      config_(std::move(config)),
      overrides_(std::move(overrides)),
      settings_(std::move(settings)) {
  agree_on(network_, [&] {
    auto for_parts = overrides_;
    for_parts.is_part = true;
    problem_ = std::make_unique<StencilProblem>(config_, for_parts);
    check_size(whole);
    check_size(stencil(), whole);
    split_ = std::make_unique<Split>(halos_of(stencil()), whole, network_.size(), settings_.ranks,
                                     settings_.exchanges_alone);
    if (settings_.steps_between_exchanges < 0)
      refuse("there cannot be {} steps between exchanges", settings_.steps_between_exchanges);
    split_->check_steps(settings_.steps_between_exchanges);
    return fmt::format("the stencil {} at {} on {} ranks", problem_->identity().content,
                       to_string(whole), to_string(split_->ranks()));
  });
}

GridJob::~GridJob() {
  try {
    std::optional<ContextScope> context;
    if (prepared_.device >= 0) context.emplace(prepared_.device);
    rounds_.reset();
    machine_.reset();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the context has gone, and its
                                     // memory with it.
  }
}

Match GridJob::choose(const Job& job, int steps_a_round) const {
  const auto gpu = machine_->gpu();
  if (prepared_.venue == Venue::reference) return {problem_->plain_configuration()};
  constexpr int columns_of_a_short_row = 32;
  const auto own = size_of(own_cells());
  if (job.size.width < own.width && job.size.width * stencil().channels <= columns_of_a_short_row &&
      !has_wide_windows(stencil()))
    return {for_short_rows(problem_->pipeline(), gpu, job)};
  // The tiles of a larger job's winner would overhang a rim.
  auto match = job.size == own ? WinnerIndex(*problem_, {settings_.database, Access::read})
                                     .look_up(gpu, job, settings_.cache)
                               : Match{problem_->first_pick(gpu, job)};
  auto& configuration = match.configuration;
  configuration = problem_->with_settings(configuration, settings_.parameters, gpu, job);
  const int fused = problem_->steps_at_once(configuration, job);
  if (steps_a_round % fused == 0) return match;
  std::int64_t divisor = fused;
  while (steps_a_round % divisor != 0) --divisor;
  configuration["fused_steps"] = divisor;
  configuration = problem_->fitted(configuration, gpu, job);
  if (steps_a_round % problem_->steps_at_once(configuration, job) != 0)
    configuration = problem_->plain_configuration();
  return match;
}

int GridJob::wanted_steps(const Job& job) const {
  if (split_->most_steps() == max_steps) return job.steps;  // There is nothing to exchange.
  int steps = settings_.steps_between_exchanges;
  const auto record = record_of_exchanges(job.steps);
  if (steps == 0) {
    for (const auto& [stored, trial] :
         Store(settings_.database, Access::read).winners(record.problem.content)) {
      if (stored.gpu == record.gpu && stored.job.size == record.job.size &&
          (steps == 0 || stored.job.steps == job.steps))
        steps =
            static_cast<int>(to_value(trial.configuration.at("steps_between_exchanges")).integer());
    }
  }
  if (steps == 0) steps = problem_->steps_at_once(choose(job, 0).configuration, job);
  return std::clamp(steps, 1, std::min(job.steps, split_->most_steps()));
}

void GridJob::run(Venue venue, Views inputs, Views outputs, CUstream stream,
                  const LaunchOptions& options, const LaunchExtras& extras) {
  std::optional<ContextScope> context;
  std::optional<Mirror> mirror;
  std::vector<ImagePlace> places;
  Job job;
  stream_ = stream;
  agree_on(network_, [&] {
    auto sized = extras;
    sized.size = size_of(own_cells());
    const BoundImages images(problem_->pipeline(), inputs, outputs,
                             {options.arguments, options.steps}, sized);
    job = images.job();
    for (std::size_t slot = 0; slot < inputs.size() + outputs.size(); ++slot)
      places.push_back(images.place(slot));
    const bool is_on_gpu = venue == Venue::gpu || venue == Venue::gpu_from_host;
    if (is_on_gpu) context.emplace(venue == Venue::gpu ? images.device(stream) : std::nullopt);
    const int device = context ? context->device() : -1;
    if (!machine_ || venue != prepared_.venue || device != prepared_.device) {
      rounds_.reset();
      machine_ = is_on_gpu ? gpu_machine(settings_.kernels, stream_)
                           : host_machine(settings_.kernels, venue == Venue::emulator);
      prepared_ = {venue, device};
    }
    if (venue != Venue::gpu) job.alignment = problem_->job(job.size).alignment;
    if (venue == Venue::gpu_from_host) mirror.emplace(*machine_, stencil(), job, places);
    if (job.steps != prepared_.steps || job.alignment != prepared_.alignment) rounds_.reset();
    return fmt::format("{} step(s) from {} with the arguments {}", job.steps, extras.first_step,
                       hash_of(arguments_with(stencil(), options)));
  });
  // Rank 0 has the say, since the others may see another database.
  const auto wishes = gather_from(network_, [&] {
    return fmt::format("{} {}",
                       rounds_ || network_.rank() > 0 ? prepared_.steps_a_round : wanted_steps(job),
                       rounds_ ? "" : "new");
  });
  if (std::ranges::any_of(wishes, [](const std::string& wish) { return wish.ends_with("new"); }))
    together(network_, [&] { prepare(job, std::stoi(wishes[0])); });
  rounds_->run(places, extras.first_step, options.arguments);
  together(network_, [&] {
    if (mirror) mirror->hand_back();
  });
}

void GridJob::prepare(const Job& job, int steps_a_round) {
  rounds_.reset();
  rounds_ = std::make_unique<Rounds>(
      network_, *machine_, *problem_, *split_, job, steps_a_round,
      [&](const Job& own) { return choose(own, steps_a_round < job.steps ? steps_a_round : 0); });
  prepared_ = {prepared_.venue, prepared_.device, job.steps, job.alignment, steps_a_round};
}

}  // namespace stenciltune::core
