#include "runtime/lookup.hpp"

#include <algorithm>
#include <map>

#include "base/names.hpp"
#include "runtime/distance.hpp"
#include "store/winners_file.hpp"

namespace stenciltune::core {

std::string to_string(MatchKind kind) {
  constexpr Names<MatchKind, 5> names{{{"exact", MatchKind::exact},
                                       {"nearest-size", MatchKind::nearest_size},
                                       {"similar-gpu", MatchKind::similar_gpu},
                                       {"default", MatchKind::default_configuration},
                                       {"fallback", MatchKind::fallback}}};
  return name_in(names, kind);
}

std::vector<KnownWinner> known_winners(const Problem& problem, const Store& store) {
  const auto content = problem.identity().content;
  std::vector<KnownWinner> known;
  for (auto& winner : store.winners(content)) known.push_back({std::move(winner), false});
  for (auto& winner : shipped_winners(content)) known.push_back({std::move(winner), true});
  return known;
}

void rank_winners(std::vector<KnownWinner>& winners, const Problem& problem, const Gpu& gpu,
                  const Job& job, Cache cache) {
  const auto code_version = problem.identity().code_version;
  std::map<std::string, double> gpu_distances;
  for (const auto& known : winners) {
    const auto& record = known.winner.record;
    if (!gpu_distances.contains(record.gpu))
      gpu_distances[record.gpu] = gpu_distance(record.gpu, record.architecture, gpu);
  }
  using Rank = std::tuple<double, double, bool, bool, bool, bool>;
  std::vector<std::pair<Rank, KnownWinner*>> ranked;
  ranked.reserve(winners.size());
  for (auto& known : winners) {
    const auto& [record, trial] = known.winner;
    ranked.emplace_back(
        Rank{gpu_distances[record.gpu], job_distance(record.job, record.cache, job, cache),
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

bool is_stale(const Winner& winner, const Problem& problem) {
  const auto& [record, trial] = winner;
  if (trial.source_hash.empty())
    return !is_same_code(record.problem.code_version, problem.identity().code_version);
  return trial.source_hash != problem.source_hash(trial.configuration, record.job);
}

std::optional<Match> best_usable(std::vector<KnownWinner> winners, const Problem& problem,
                                 const Gpu& gpu, const Job& job, Cache cache) {
  rank_winners(winners, problem, gpu, job, cache);
  for (const auto& known : winners) {
    const auto& [record, trial] = known.winner;
    auto kind = job_distance(record.job, record.cache, job, cache) == 0 ? MatchKind::exact
                                                                        : MatchKind::nearest_size;
    if (record.gpu != gpu.name) kind = MatchKind::similar_gpu;
    // Only confirming runs the kernels that it would be adapted to for other jobs.
    if (kind != MatchKind::exact && !trial.is_confirmed && !problem.awkward_jobs().empty())
      continue;
    try {
      if (!problem.can_borrow(trial.configuration, gpu, job)) continue;
      const auto reshaped = problem.rescaled(trial.configuration, record.job, gpu, job);
      return Match{problem.fitted(reshaped, gpu, job), kind, known,
                   is_stale(known.winner, problem)};
    } catch (const Error& error) {
      // A newer release may have stored a parameter or a value that this one does not have.
      if (error.kind() != ErrorKind::bad_input) throw;
    }
  }
  return std::nullopt;
}

Match look_up(std::vector<KnownWinner> winners, const Problem& problem, const Gpu& gpu,
              const Job& job, Cache cache) {
  if (auto match = best_usable(std::move(winners), problem, gpu, job, cache)) return *match;
  return {problem.first_pick(gpu, job)};
}

}  // namespace stenciltune::core
