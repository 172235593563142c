#include "runtime/winner_index.hpp"

#include <algorithm>

#include "runtime/distance.hpp"
#include "runtime/named_gpu.hpp"
#include "store/winners_file.hpp"

namespace stenciltune::core {
namespace {

struct Candidate {
  std::pair<double, double> distance;  ///< Of its GPU, and of its job.
  std::int64_t id;
  bool is_shipped;
};

bool is_farther(const Candidate& a, const Candidate& b) { return a.distance > b.distance; }

}  // namespace

WinnerIndex::WinnerIndex(const Problem& problem, Store store)
    : problem_(problem),
      store_(std::move(store)),
      shipped_(shipped_winners(problem.identity().content)),
      gpus_(store_.outline(problem.identity().content)),
      stored_gpus_(gpus_.size()) {
  for (std::size_t i = 0; i < shipped_.size(); ++i) {
    const auto& record = shipped_[i].record;
    gpus_.push_back({record.gpu,
                     record.architecture,
                     {{static_cast<std::int64_t>(i), record.job, record.cache}}});
  }
}

Gpu WinnerIndex::gpu_named(std::string_view name) const { return named_gpu(name, gpus_); }

Match WinnerIndex::look_up(const Gpu& gpu, const Job& job, Cache cache) const {
  std::vector<Candidate> heap;
  for (std::size_t i = 0; i < gpus_.size(); ++i) {
    const double apart = gpu_distance(gpus_[i].gpu, gpus_[i].architecture, gpu);
    for (const auto& tuned : gpus_[i].jobs) {
      heap.push_back(
          {{apart, job_distance(tuned.job, tuned.cache, job, cache)}, tuned.id, i >= stored_gpus_});
    }
  }
  std::make_heap(heap.begin(), heap.end(), is_farther);
  const std::lock_guard lock(*store_mutex_);
  while (!heap.empty()) {
    std::vector<KnownWinner> nearest;
    for (const auto least = heap.front().distance; !heap.empty() && heap.front().distance == least;
         heap.pop_back()) {
      std::pop_heap(heap.begin(), heap.end(), is_farther);
      const auto& next = heap.back();
      if (auto winner = next.is_shipped ? shipped_[next.id] : store_.winner(next.id))
        nearest.push_back({std::move(*winner), next.is_shipped});
    }
    if (auto match = best_usable(std::move(nearest), problem_, gpu, job, cache)) return *match;
  }
  return core::look_up({}, problem_, gpu, job, cache);
}

}  // namespace stenciltune::core
