#include <deque>
#include <nlohmann/json.hpp>

#include "cli/checked_match.hpp"
#include "cli/input_images.hpp"
#include "cli/output.hpp"
#include "cli/output_files.hpp"
#include "cli/run_flags.hpp"
#include "mpi/command/grid_files.hpp"
#include "mpi/command/grid_options.hpp"

namespace stenciltune::cli {
namespace {

struct GridRunFlags {
  RunFlags run;
  GridFlags grid;
  std::optional<std::int64_t> steps_between_exchanges;
};

/// What each rank works out alone.
struct GridPlan {
  Config config;
  Overrides overrides;
  GridSettings settings;
  Venue venue = Venue::gpu_from_host;
  std::vector<Path> output_files = {};
  std::vector<std::pair<Path, NpyHeader>> headers = {};
  Inputs inputs = {};
};

GridPlan plan_run(const GridRunFlags& flags, int local_rank) {
  const auto& given = flags.run;
  GridPlan plan{load_config(given.config), given.common.overrides(),
                flags.grid.settings(given.common)};
  const auto steps = flags.steps_between_exchanges;
  if (steps && (*steps < 1 || *steps > max_steps))
    refuse("--steps-between-exchanges must be from 1 to {}, not {}", max_steps, *steps);
  plan.settings.steps_between_exchanges = static_cast<int>(steps.value_or(0));
  plan.settings.parameters = parse_settings(given.settings);
  to_wishes(plan.settings.parameters);  // Refuses a wrong name or value now.
  const auto declared = read_stencil(plan.config, plan.overrides);
  given.check_steps(declared.steps);
  plan.output_files = files_for(names_of(declared.outputs), given.outputs, "--out");
  check_outputs(given.common, {plan.output_files.begin(), plan.output_files.end()});
  plan.inputs = read_inputs(
      plan.config, declared, given.inputs, given.size, plan.overrides, [&](const Path& file) {
        return plan.headers.emplace_back(file, read_npy_header(file)).second.array;
      });
  switch (given.common.device().kind) {
    case Device::Kind::emulator: plan.venue = Venue::emulator; break;
    case Device::Kind::reference: plan.venue = Venue::reference; break;
    default: use_gpu(gpu_of_rank(given.common, local_rank));
  }
  return plan;
}

std::vector<View> views_of(const std::vector<ImageSpec>& images, const std::vector<Pixels>& pixels,
                           const Size& size, int steps) {
  std::vector<View> views;
  views.reserve(images.size());
  for (std::size_t i = 0; i < images.size(); ++i)
    views.emplace_back(pixels[i].data(), static_cast<Type>(images[i].type),
                       images[i].stored_size(size, steps));
  return views;
}

void report_run(const GridPlan& plan, const GridJob& job, bool as_json) {
  Json summary{{"name", plan.config.name},
               {"size", to_string(plan.inputs.job_size)},
               {"channels", job.stencil().channels},
               {"ranks", to_string(job.split().ranks())},
               {"steps_between_exchanges", job.steps_between_exchanges()}};
  for (const auto& match : job.matches()) warn_of_fallback(match);
  if (plan.venue != Venue::reference) {
    summary.update({{"configuration", configuration_to_json(job.matches()[0].configuration)},
                    {"match", to_string(job.matches()[0].kind)}});
  }
  if (as_json) print_json(summary);
}

ExitStatus run_on_grid(const GridRunFlags& flags, World& network) {
  const int local_rank = network.local_rank();
  std::unique_ptr<GridPlan> plan;
  agree_on(network, [&] {
    plan = std::make_unique<GridPlan>(plan_run(flags, local_rank));
    return fmt::format("{} input(s) and {} output(s)", plan->headers.size(),
                       plan->output_files.size());
  });
  const auto whole = plan->inputs.job_size;
  if (network.rank() == 0) warn_about(plan->config, {to_string(whole)});
  GridJob job(network, plan->config, plan->overrides, whole, plan->settings);
  const auto& stencil = job.stencil();
  const auto box_for = [&](const ImageSpec& image) {
    return box_of(image, whole, job.own_cells(), stencil.steps);
  };

  const auto like = plan->inputs.first_whole.value_or(
      Layout{.size = {}, .rank = static_cast<std::size_t>(stencil.dimensions)});
  std::deque<DraftFile> drafts;
  std::vector<Pixels> inputs;
  std::vector<Pixels> outputs;
  for (const auto& output : stencil.outputs) {
    const auto& file = plan->output_files[outputs.size()];
    drafts.emplace_back(network, file,
                        array_for(output, output.stored_size(whole, stencil.steps), like, file));
    together(network, [&] {
      outputs.emplace_back(box_for(output).own_elements() * size_of(output.type), '\0');
    });
  }
  for (const auto& [file, header] : plan->headers)
    inputs.push_back(read_box(network, file, header, box_for(stencil.inputs[inputs.size()])));
  const auto size = size_of(job.own_cells());
  job.run(plan->venue, views_of(stencil.inputs, inputs, size, stencil.steps),
          views_of(stencil.outputs, outputs, size, stencil.steps), nullptr, {},
          {.first_step = stencil.first_step});
  inputs.clear();
  for (std::size_t i = 0; i < outputs.size(); ++i)
    drafts[i].write(box_for(stencil.outputs[i]), outputs[i]);
  for (const auto& draft : drafts) draft.finish();
  report_run(*plan, job, flags.run.common.json);
  return done;
}

}  // namespace

void declare_grid_run(const Command& program, World& network) {
  const auto command =
      program.subcommand("run", "Apply a stencil to .npy files, with a part on each rank");
  const auto flags = std::make_shared<GridRunFlags>();
  command.on_run([flags, &network] {
    return network.run("run", [&] { return run_on_grid(*flags, network); });
  });
  flags->run.declare(command);
  flags->grid.declare(command);
  command.option("--steps-between-exchanges", "N", flags->steps_between_exchanges,
                 "In place of the tuned number");
  command.examples(
      {"mpirun -n 4 stenciltune-mpi run j3d7pt --in u.npy --out later.npy --steps 1000"});
}

}  // namespace stenciltune::cli
