// Scores strategies on the recordings in a folder: the best time in the space over the best time
// found, as a mean over seeds. Failed candidates count against the budget.
#include <algorithm>
#include <array>
#include <ctime>
#include <limits>

#include "base/text.hpp"
#include "recording/replay_runner.hpp"
#include "search/search.hpp"

namespace stenciltune::core {
namespace {

constexpr std::array<std::uint64_t, 3> budgets{50, 100, 200};
constexpr int seeds = 20;
constexpr double no_time = std::numeric_limits<double>::infinity();

struct Score {
  std::array<double, budgets.size()> quality = {};
  double seconds = 0;  ///< Of processor time, for a run to the largest budget.
};

double time_of(const Trial& trial) {
  if (!trial.verdict.is_correct()) return no_time;
  return trial.timing.time_ms;
}

double optimum_of(const Recording& recording) {
  double best = no_time;
  for (const auto& trial : recording.trials) best = std::min(best, time_of(trial));
  return best;
}

/// No strategy knows its budget, so one run gives the result at every budget.
Score score(const Recording& recording, const std::string& name, std::size_t in_flight) {
  const auto space = recorded_space(recording);
  const double optimum = optimum_of(recording);
  ReplayRunner runner(recording, in_flight);
  Score mean;
  const auto start = std::clock();
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    std::vector<double> times;
    const auto strategy = make_strategy(name, {space, seed});
    run_search({space,
                *strategy,
                runner,
                {.candidates = budgets.back()},
                {},
                [&](const Trial& trial, bool) { times.push_back(time_of(trial)); }});
    for (std::size_t i = 0; i < budgets.size(); ++i) {
      const auto end = times.begin() + static_cast<int>(std::min(budgets[i], times.size()));
      mean.quality[i] += optimum / *std::min_element(times.begin(), end) / seeds;
    }
  }
  mean.seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / seeds;
  return mean;
}

/// One run that is there in both formats counts once.
std::vector<Recording> recordings_in(const Path& folder) {
  std::vector<Path> files(std::filesystem::directory_iterator(folder), {});
  std::sort(files.begin(), files.end());
  std::vector<Recording> recordings;
  for (const auto& file : files) {
    if (file.extension() != ".json" && file.extension() != ".gz") continue;
    auto recording = read_recording(file);
    if (std::none_of(recordings.begin(), recordings.end(), [&](const Recording& other) {
          return optimum_of(other) == optimum_of(recording);
        }))
      recordings.push_back(std::move(recording));
  }
  if (recordings.empty()) refuse("{}: has no recordings", folder.string());
  return recordings;
}

void print_row(const std::string& label, const Score& row) {
  fmt::print("{:40}{:7.3f}{:7.3f}{:7.3f}{:9.3f}\n", label, row.quality[0], row.quality[1],
             row.quality[2], row.seconds);
}

Score print_scores(const std::vector<Recording>& recordings, const std::string& name,
                   std::size_t in_flight) {
  Score mean;
  const auto count = static_cast<double>(recordings.size());
  for (const auto& recording : recordings) {
    const auto one = score(recording, name, in_flight);
    if (name == "model" && in_flight == 1) print_row(Path(recording.origin).filename(), one);
    for (std::size_t i = 0; i < budgets.size(); ++i) mean.quality[i] += one.quality[i] / count;
    mean.seconds += one.seconds / count;
  }
  print_row(fmt::format("{}, {} in flight", name, in_flight), mean);
  return mean;
}

bool run(const Path& folder) {
  const auto recordings = recordings_in(folder);
  fmt::print("{:40}{:7}{:7}{:7}{:>9}\n", "candidates", budgets[0], budgets[1], budgets[2],
             "s a run");
  const auto model = print_scores(recordings, "model", 1);
  for (const std::size_t in_flight : {8, 32}) print_scores(recordings, "model", in_flight);
  for (const auto* name : {"genetic", "annealing", "local", "random"})
    print_scores(recordings, name, 1);
  constexpr Score target{{0.88, 0.96, 0.99}, 1};
  print_row("target", target);
  return std::equal(model.quality.begin(), model.quality.end(), target.quality.begin(),
                    std::greater_equal()) &&
         model.seconds < target.seconds;
}

}  // namespace
}  // namespace stenciltune::core

int main(int count, char** words) {
  try {
    if (count == 2) return stenciltune::core::run(words[1]) ? 0 : 1;
    std::fputs("usage: bench_search_quality FOLDER\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  return 2;
}
