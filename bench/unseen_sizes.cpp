// How much slower look-up's pick is, at sizes that were never tuned, than a winner tuned for each.
// Usage: bench_unseen_sizes [STENCIL [BUDGET]], for a 2D stencil.
#include <cstdio>
#include <stenciltune/stenciltune.hpp>

#include "base/text.hpp"
#include "stencil/stencil_problem.hpp"
#include "trial/gpu_runner.hpp"
#include "tuning/tune.hpp"

namespace stenciltune::core {
namespace {

constexpr std::array<Size, 6> tuned_sizes{
    {{1920, 1080}, {3840, 2160}, {8192, 8192}, {1919, 1079}, {3839, 2159}, {8191, 8191}}};
constexpr std::array<Size, 10> unseen_sizes{{{1024, 768},
                                             {1366, 768},
                                             {2560, 1440},
                                             {2047, 2049},
                                             {4000, 3000},
                                             {1080, 7680},
                                             {5001, 3333},
                                             {16384, 1024},
                                             {7680, 4320},
                                             {10000, 10000}}};

void run(const std::string& name, const std::string& budget) {
  const TemporaryFolder folder;
  const StencilProblem problem(load_config(name));
  const auto command =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("stenciltune");
  Session session({worker_command(command)});
  Store store(folder.path() / "results.db", Access::write);
  const auto winner_at = [&](const Size& size) {
    const auto tuned = tune(session, store, problem, problem.job(size), {parse_budget(budget)});
    return tuned.best.value().configuration;
  };
  for (const auto& size : tuned_sizes) winner_at(size);

  // All picks come first, before the database knows any of these sizes.
  const auto stencil = Library({folder.path() / "results.db"}).stencil(name);
  std::vector<stenciltune::Match> picks;
  picks.reserve(unseen_sizes.size());
  for (const auto& size : unseen_sizes) picks.push_back(stencil.best(size, {session.gpu().name}));

  fmt::print("{} on {}, {} a size\n{:<13}{:<13}{:>10}{:>10}{:>8}\n", name, session.gpu().name,
             budget, "size", "pick from", "pick", "tuned", "ratio");
  double sum = 0;
  for (std::size_t i = 0; i < picks.size(); ++i) {
    const auto winner = winner_at(unseen_sizes[i]);
    GpuRunner runner(session, problem, problem.job(unseen_sizes[i]), Cache::cold);
    const auto pair = runner.run_off({{picks[i].configuration.values()}, {winner}});
    for (const auto& trial : pair) {
      if (!trial.verdict.is_correct()) fail(ErrorKind::failed, "{}", trial.verdict.reason);
    }
    const double ratio = pair[0].timing.time_ms / pair[1].timing.time_ms;
    sum += ratio;
    fmt::print("{:<13}{:<13}{:>10}{:>10}{:>8.3f}\n", to_string(unseen_sizes[i]),
               to_string(picks[i].tuned_size), format_time(pair[0].timing.time_ms),
               format_time(pair[1].timing.time_ms), ratio);
    std::fflush(stdout);
  }
  fmt::print("mean ratio {:.3f}\n", sum / static_cast<double>(picks.size()));
}

}  // namespace
}  // namespace stenciltune::core

int main(int count, char** words) try {
  stenciltune::core::run(count > 1 ? words[1] : "gaussian3", count > 2 ? words[2] : "15s");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
