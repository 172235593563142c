#include "runtime/lookup.hpp"

#include <algorithm>
#include <cmath>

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
  const auto rank = [&](const KnownWinner& known) {
    const auto& record = known.winner.record;
    return std::tuple(gpu_distance(record, gpu), job_distance(record, job, cache),
                      record.problem.code_version != code_version, known.is_shipped);
  };
  std::stable_sort(winners.begin(), winners.end(), [&](const KnownWinner& a, const KnownWinner& b) {
    return rank(a) != rank(b) ? rank(a) < rank(b)
                              : a.winner.record.tuned_at > b.winner.record.tuned_at;
  });
}

Match look_up(std::vector<KnownWinner> winners, const Problem& problem, const Gpu& gpu,
              const Job& job, Cache cache) {
  if (winners.empty()) return {problem.starting_points(gpu, job).front()};
  rank_winners(winners, problem, gpu, job, cache);
  const auto& [record, trial] = winners.front().winner;
  auto kind = job_distance(record, job, cache) == 0 ? MatchKind::exact : MatchKind::nearest_size;
  if (record.gpu != gpu.name) kind = MatchKind::similar_gpu;
  return {problem.fitted(trial.configuration, gpu, job), kind, winners.front(),
          record.problem.code_version != problem.identity().code_version};
}

}  // namespace stenciltune::core
