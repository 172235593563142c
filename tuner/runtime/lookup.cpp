#include "runtime/lookup.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/names.hpp"
#include "store/winners_file.hpp"

namespace stenciltune::core {
namespace {

double octaves_apart(double a, double b) { return std::fabs(std::log2(a / b)); }

/// By each extent, and not only by area. Alignment and fused steps change the kind of kernel that
/// wins, so they count for more than a size does.
double job_distance(const JobRecord& record, const Job& job, Cache cache) {
  constexpr double most_fused_steps = 24;
  const auto& a = record.job.size;
  const auto& b = job.size;
  const auto apart = [](std::int64_t x, std::int64_t y) {
    return octaves_apart(static_cast<double>(x), static_cast<double>(y));
  };
  const bool same_class =
      (record.job.alignment == full_alignment) == (job.alignment == full_alignment);
  return apart(a.width, b.width) + apart(a.height, b.height) + apart(a.depth, b.depth) +
         (same_class ? 0 : 4) + 0.1 * apart(record.job.alignment, job.alignment) +
         0.01 * apart(record.job.steps, job.steps) +
         4 * octaves_apart(std::min<double>(record.job.steps, most_fused_steps),
                           std::min<double>(job.steps, most_fused_steps)) +
         (record.cache == cache ? 0 : 0.5);
}

double gpu_distance(const JobRecord& record, const Gpu& gpu) {
  if (record.gpu == gpu.name) return 0;
  const auto model = find_gpu_model(record.gpu);
  const double size = model ? octaves_apart(model->multiprocessors, gpu.multiprocessors) : 0.5;
  return 1 + std::abs(record.architecture - gpu.architecture) + size;
}

}  // namespace

std::string to_string(MatchKind kind) {
  constexpr Names<MatchKind, 4> names{{{"exact", MatchKind::exact},
                                       {"nearest-size", MatchKind::nearest_size},
                                       {"similar-gpu", MatchKind::similar_gpu},
                                       {"default", MatchKind::default_configuration}}};
  return name_in(names, kind);
}

std::vector<KnownWinner> known_winners(const Problem& problem, const Store& store) {
  const auto content = problem.identity().content;
  std::vector<KnownWinner> known;
  for (auto& winner : store.winners(content)) known.push_back({std::move(winner), false});
  for (const auto& winner : shipped_winners()) {
    if (winner.record.problem.content == content) known.push_back({winner, true});
  }
  return known;
}

void rank_winners(std::vector<KnownWinner>& winners, const Problem& problem, const Gpu& gpu,
                  const Job& job, Cache cache) {
  const auto code_version = problem.identity().code_version;
  std::map<std::string, double> gpu_distances;
  for (const auto& known : winners) {
    const auto& record = known.winner.record;
    if (!gpu_distances.contains(record.gpu)) gpu_distances[record.gpu] = gpu_distance(record, gpu);
  }
  using Rank = std::tuple<double, double, bool, bool, bool, bool>;
  std::vector<std::pair<Rank, KnownWinner*>> ranked;
  ranked.reserve(winners.size());
  for (auto& known : winners) {
    const auto& [record, trial] = known.winner;
    ranked.emplace_back(
        Rank{gpu_distances[record.gpu], job_distance(record, job, cache),
             !is_same_code(record.problem.code_version, code_version),
             record.problem.validation == Validation::none, !trial.is_confirmed, known.is_shipped},
        &known);
  }
  std::stable_sort(ranked.begin(), ranked.end(), [](const auto& a, const auto& b) {
    if (a.first != b.first) return a.first < b.first;
    return a.second->winner.record.tuned_at > b.second->winner.record.tuned_at;
  });
  std::vector<KnownWinner> sorted;
  sorted.reserve(winners.size());
  for (const auto& entry : ranked) sorted.push_back(std::move(*entry.second));
  winners = std::move(sorted);
}

Match look_up(std::vector<KnownWinner> winners, const Problem& problem, const Gpu& gpu,
              const Job& job, Cache cache) {
  rank_winners(winners, problem, gpu, job, cache);
  for (const auto& known : winners) {
    const auto& [record, trial] = known.winner;
    auto kind = job_distance(record, job, cache) == 0 ? MatchKind::exact : MatchKind::nearest_size;
    if (record.gpu != gpu.name) kind = MatchKind::similar_gpu;
    try {
      if (!problem.can_borrow(trial.configuration, gpu, job)) continue;
      return {problem.fitted(trial.configuration, gpu, job), kind, known,
              !is_same_code(record.problem.code_version, problem.identity().code_version)};
    } catch (const Error& error) {
      // A newer release may have stored a parameter or a value that this one does not have.
      if (error.kind() != ErrorKind::bad_input) throw;
    }
  }
  return {problem.starting_points(gpu, job).front()};
}

}  // namespace stenciltune::core
