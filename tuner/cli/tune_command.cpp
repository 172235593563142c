#include <algorithm>

#include "cli/checking_options.hpp"
#include "cli/commands.hpp"
#include "cli/gpu_tasks.hpp"
#include "cli/input_images.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/recordings.hpp"
#include "cli/search_flags.hpp"
#include "cli/tune_summary.hpp"
#include "cli/warnings.hpp"
#include "stencil/model/read_stencil.hpp"
#include "tuning/fleet.hpp"
#include "tuning/load_problem.hpp"
#include "tuning/replay.hpp"

namespace stenciltune::cli {
namespace {

struct TuneFlags {
  CommonOptions common;
  CheckingOptions checking;
  std::vector<std::string> configs;
  std::vector<std::string> sizes;
  std::vector<std::string> inputs;
  SearchFlags search;
  std::vector<std::string> recordings;
  std::optional<std::string> shard;
  bool borrows_nothing = false;
};

struct ReplayTask {
  Recording recording;
  TuneOptions options;
};

TuneOptions tune_options(const TuneFlags& given, const Config& config) {
  auto options = given.search.options(config, given.common);
  options.borrows_starts = !given.borrows_nothing;
  return options;
}

Shard shard_of(const TuneFlags& given) { return given.shard ? parse_shard(*given.shard) : Shard{}; }

/// The one job that the images of `--in` make.
Task task_on_images(const TuneFlags& given, const Config& config) {
  if (!config.root().find("Stencil"))
    refuse("--in is for a Stencil; give a kernel's data in its Arguments");
  auto overrides = given.common.overrides();
  const bool has_channels = overrides.channels.has_value();
  const auto declared = read_stencil(config, overrides);
  auto inputs =
      read_inputs(config, declared, given.inputs,
                  given.sizes.empty() ? std::nullopt : std::optional(given.sizes[0]), overrides);
  warn_about(config, {to_string(inputs.job_size)});
  // A result names its channels only where they are not the config's.
  if (!has_channels && overrides.channels == declared.channels) overrides.channels.reset();
  const std::shared_ptr<const Problem> problem =
      load_problem(config, overrides, given.checking.checking());
  auto options = tune_options(given, config);
  options.samples = std::make_shared<const std::vector<Pixels>>(std::move(inputs.pixels));
  return {problem, problem->job(inputs.job_size), options};
}

/// Reads all the input, so that a mistake in it shows before any tuning.
std::vector<Task> plan(const TuneFlags& given) {
  std::vector<Task> tasks;
  const auto configs = load_given_configs(given.configs);
  if (!given.inputs.empty() && (configs.size() > 1 || given.sizes.size() > 1))
    refuse("--in takes one CONFIG and at most one --size: the images are of one job");
  for (const auto& config : configs) {
    if (!given.inputs.empty()) {
      tasks.push_back(task_on_images(given, config));
      continue;
    }
    warn_about(config, given.sizes);
    const std::shared_ptr<const Problem> problem =
        load_problem(config, given.common.overrides(), given.checking.checking());
    const auto options = tune_options(given, config);
    for (const auto& size : sizes_for(*problem, given.sizes))
      tasks.push_back({problem, problem->job(size), options});
  }
  return share_of(shard_of(given), std::move(tasks), [](const Task& task) {
    const auto& size = task.job.size;
    const auto identity = task.problem->identity();
    return std::tuple(cell_count(size), size.width, size.height, identity.name, identity.content);
  });
}

std::vector<ReplayTask> plan_replays(const TuneFlags& given) {
  if (!given.inputs.empty()) refuse("--replay runs nothing, and so takes no --in");
  if (given.configs.size() > 1 || given.sizes.size() > 1)
    refuse("--replay takes at most one CONFIG and one --size: a recording is of one job");
  const auto config =
      given.configs.empty() ? parse_config("{}", "") : load_given_config(given.configs[0]);
  const auto options = tune_options(given, config);
  std::vector<ReplayTask> tasks;
  for (const auto& file : share_of(shard_of(given), given.recordings, std::identity())) {
    auto recording = given_recording(
        read_recording(file), given.sizes.empty() ? std::nullopt : std::optional(given.sizes[0]));
    if (!given.configs.empty()) narrow_to_config(recording, config);
    tasks.push_back({std::move(recording), options});
  }
  return tasks;
}

ExitStatus conclude(const std::vector<Tuned>& results, const TuneFlags& given) {
  print_summary(results, given.common.json);
  if (results.empty()) fmt::print(stderr, "stenciltune: this shard has no jobs\n");
  if (std::any_of(results.begin(), results.end(), std::mem_fn(&Tuned::was_interrupted)))
    return interrupted;
  return std::all_of(results.begin(), results.end(),
                     [](const Tuned& tuned) { return tuned.best.has_value(); })
             ? done
             : check_failed;
}

ExitStatus run_replays(const TuneFlags& given) {
  auto tasks = plan_replays(given);
  std::optional<Store> store;
  if (given.common.database) store = given.common.open_store(Access::write);
  std::vector<Tuned> results;
  for (auto& task : tasks) {
    ProgressLine line;
    task.options.on_progress = [&](const Tuned& tuned) { line.show(progress_text(tuned)); };
    results.push_back(
        replay(task.recording, task.options, store ? &*store : nullptr, stop_on_signals()));
    if (results.back().was_interrupted) break;
  }
  return conclude(results, given);
}

ExitStatus run_tune(const TuneFlags& given) {
  if (!given.recordings.empty()) return run_replays(given);
  return conclude(tune_on_gpus(plan(given), given.common), given);
}

}  // namespace

void declare_tune(const Command& program) {
  const auto command =
      program.subcommand("tune", "Search for the fastest right kernel, and store it");
  auto& options = command.runs(run_tune);
  command.list("CONFIG", "", options.configs, configs_help);
  command.list("--size", "WxH[xD]", options.sizes,
               "A size to tune for (default: the config's Sizes)");
  command.list("--in", "[NAME=]FILE", options.inputs,
               "An input image or table to time on, as for run (default: random data)");
  options.search.declare(command, "config and size");
  command.flag("--no-borrow", options.borrows_nothing,
               "Do not start from shipped winners, or from those of other sizes and GPUs");
  command.list("--replay", "FILE", options.recordings,
               "Search a Kernel Tuner cache or a T4 file, with no GPU; only --db stores it");
  command.option("--shard", "I/N", options.shard,
                 "Do only part I of N of the jobs, counted from 1, as one of N machines");
  options.checking.declare(command);
  options.common.declare(command);
  command.examples({"stenciltune tune gaussian3 --size 8192x8192",
                    "stenciltune tune my-stencils/ --budget 1m --db team.db",
                    "stenciltune tune configs/ --device all --shard 2/8 --db shard-2.db",
                    "stenciltune tune --replay cache.json.gz --budget 100 --seed 1"});
}

}  // namespace stenciltune::cli
