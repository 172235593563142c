#include <deque>

#include "cli/output.hpp"
#include "cli/search_flags.hpp"
#include "cli/tune_summary.hpp"
#include "cli/warnings.hpp"
#include "mpi/command/grid_options.hpp"

namespace stenciltune::cli {
namespace {

struct GridTuneFlags {
  CommonOptions common;
  GridFlags grid;
  std::string config;
  std::vector<std::string> sizes;
  SearchFlags search;
};

/// MPI must not start again in a worker, so that is the other command.
std::vector<std::string> worker_beside() {
  const auto beside =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("stenciltune");
  return worker_command(environment_variable("STENCILTUNE_WORKER").value_or(beside));
}

ExitStatus tune_grid(const GridTuneFlags& given, World& network) {
  const int local_rank = network.local_rank();
  std::unique_ptr<Config> config;
  std::vector<Size> sizes;
  GridSettings settings;
  SessionOptions session;
  TuneOptions options;
  agree_on(network, [&] {
    if (given.common.device().kind != Device::Kind::gpu)
      refuse("tuning needs a GPU: the emulator and the reference give no times");
    config = std::make_unique<Config>(load_config(given.config));
    if (network.rank() == 0) warn_about(*config, given.sizes);
    sizes = sizes_for(StencilProblem(*config, given.common.overrides()), given.sizes);
    settings = given.grid.settings(given.common);
    options = given.search.options(*config, given.common);
    session = {worker_beside(), gpu_of_rank(given.common, local_rank)};
    return fmt::format("{} size(s)", sizes.size());
  });
  std::vector<Tuned> results;
  std::deque<GridJob> jobs;
  for (const auto& size : sizes) {
    ProgressLine line;
    options.on_progress = [&](const Tuned& tuned) {
      if (network.rank() == 0) line.show(progress_text(tuned));
    };
    auto& job = jobs.emplace_back(network, *config, given.common.overrides(), size, settings);
    std::ranges::move(job.tune_parts(session, options), std::back_inserter(results));
  }
  // These come last, since a rank that has opened an exclusive GPU leaves none for its worker.
  for (auto& job : jobs) {
    if (auto tuned = job.tune_exchanges(session.device)) results.push_back(std::move(*tuned));
  }
  print_summary(results, given.common.json);
  return done;
}

}  // namespace

void declare_grid_tune(const Command& program, World& network) {
  const auto command =
      program.subcommand("tune", "Tune each size of part, and the steps between exchanges");
  const auto flags = std::make_shared<GridTuneFlags>();
  command.on_run([flags, &network] {
    return network.run("tune", [&] { return tune_grid(*flags, network); });
  });
  command.required("CONFIG", "", flags->config, config_help);
  command.list("--size", "WxH[xD]", flags->sizes, "The whole grid's (default: the config's Sizes)");
  flags->search.declare(command, "size of part");
  flags->grid.declare(command);
  flags->common.declare(command);
  command.examples(
      {"mpirun -n 8 stenciltune-mpi tune acoustic8 --size 1024x1024x1024 --db team.db"});
}

}  // namespace stenciltune::cli
