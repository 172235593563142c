#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

#include "search/candidate_pool.hpp"
#include "search/features.hpp"
#include "search/gaussian_process.hpp"

namespace stenciltune::core {
namespace {

/// Results to wait for before there is a model.
constexpr std::size_t opening_results = 12;
/// A batch is this share of the results so far, so that planning grows rarer as it grows dearer.
constexpr std::size_t results_a_pick = 16;
constexpr std::size_t min_batch = 2;
/// These bound the work of planning a batch, however large the space and however long the run.
constexpr std::size_t max_batch = 64;
constexpr std::size_t max_modelled = 160;
constexpr std::size_t max_promising = 300;
constexpr std::size_t leader_count = 24;

/// Fits a model to the results so far, and proposes the batch that it expects to improve most on
/// the best of them.
class ModelSearch : public StepwiseStrategy {
 public:
  explicit ModelSearch(const StrategySetup& setup)
      : StepwiseStrategy(setup),
        features_(setup.space),
        model_(features_.shares()),
        pool_(setup.space, points()) {
    if (!setup.starts.empty()) first_start_ = setup.starts[0];
  }

  std::vector<Point> propose(std::size_t count) override {
    auto batch = StepwiseStrategy::propose(count);
    under_way_.insert(batch.begin(), batch.end());
    return batch;
  }

  void observe(const Point& point, std::optional<double> time_ms) override {
    under_way_.erase(point);
    results_.emplace(time_ms.value_or(std::numeric_limits<double>::infinity()),
                     Result{point, results_.size()});
  }

 private:
  struct Result {
    Point point;
    std::size_t number;  ///< In the order of arrival.
  };

  std::optional<Point> take_next() override {
    ++turn_;
    if (results_.size() < opening_results || results_.begin()->first == results_.rbegin()->first)
      return take_opening();
    // A long run can afford to make sure of the leader's neighbours, whatever the model thinks.
    if (results_.size() > max_modelled && turn_ % 4 == 0) {
      if (auto point = pool_.take_neighbour(results_.begin()->second.point)) return point;
    }
    if (auto point = points().take_from(planned_)) return point;
    if (turn_ < next_plan_turn_) return std::nullopt;
    plan();
    return points().take_from(planned_);
  }

  std::optional<Point> take_opening() {
    if (first_start_ && turn_ % 2 == 0) {
      if (auto point = pool_.take_neighbour(*first_start_)) return point;
    }
    // If so many leave nothing to learn from, round values are no guide here.
    return results_.size() < 2 * opening_results ? pool_.take_round_point() : std::nullopt;
  }

  /// The best results, the latest, and some of the rest.
  bool is_modelled(const Result& result, std::size_t place) {
    constexpr std::size_t best = max_modelled / 2;
    constexpr std::size_t latest = max_modelled / 4;
    const auto total = results_.size();
    return total <= max_modelled || place < best || result.number + latest >= total ||
           points().random()() % (total - best - latest) < max_modelled - best - latest;
  }

  /// The model learns ranks, since times have outliers and failures have none. The square root
  /// sets the leaders further apart than the rest, as their order is what matters.
  void fit() {
    std::vector<Point> modelled;
    std::vector<float> scores;
    std::size_t place = 0;
    double last_ms = 0;
    for (const auto& [time_ms, result] : results_) {
      if (!is_modelled(result, place++)) continue;
      const bool ties = !scores.empty() && time_ms == last_ms;
      scores.push_back(ties ? scores.back() : -std::sqrt(static_cast<float>(scores.size() + 1)));
      modelled.push_back(result.point);
      last_ms = time_ms;
    }
    // The weights carry over, so a model that is large and settled needs few steps.
    constexpr std::size_t pairs_to_spend = 40'000;
    const auto steps =
        std::clamp<std::size_t>(pairs_to_spend / scores.size() / scores.size(), 2, 12);
    model_.fit(features_.of(modelled), scores, static_cast<int>(steps));
  }

  std::vector<Point> leaders() const {
    std::vector<Point> found;
    for (auto next = results_.begin(); next != results_.end() && found.size() < leader_count;
         ++next)
      found.push_back(next->second.point);
    return found;
  }

  void plan() {
    const auto batch_size = std::clamp(results_.size() / results_a_pick, min_batch, max_batch);
    auto candidates = pool_.gather(leaders(), std::exchange(promising_, {}));
    if (candidates.size() <= batch_size) {  // Random points make up the batch.
      planned_ = std::move(candidates);
      next_plan_turn_ = turn_ + batch_size;
      return;
    }
    std::vector<std::size_t> open(candidates.size());
    std::iota(open.begin(), open.end(), 0);
    std::sample(under_way_.begin(), under_way_.end(), std::back_inserter(candidates), max_batch,
                points().random());
    fit();
    model_.consider(features_.of(candidates));
    for (auto i = open.size(); i < candidates.size(); ++i) model_.suppose_tried(i);

    std::vector<float> improvement(open.size());
    const auto is_better = [&](std::size_t a, std::size_t b) {
      return improvement[a] > improvement[b];
    };
    while (planned_.size() < batch_size) {
      for (const auto i : open) improvement[i] = model_.expected_improvement(i);
      const auto pick = std::min_element(open.begin(), open.end(), is_better);
      planned_.insert(planned_.begin(), candidates[*pick]);
      model_.suppose_tried(*pick);
      open.erase(pick);
    }
    std::stable_sort(open.begin(), open.end(), is_better);
    open.resize(std::min(open.size(), max_promising));
    for (const auto i : open) promising_.push_back(std::move(candidates[i]));
  }

  Features features_;
  GaussianProcess model_;
  CandidatePool pool_;
  std::optional<Point> first_start_;
  std::multimap<double, Result> results_;  ///< By time, which is infinite for a failure.
  std::set<Point> under_way_;
  std::vector<Point> planned_;    ///< The next one last.
  std::vector<Point> promising_;  ///< The best that the last batch left out.
  std::size_t turn_ = 0;
  std::size_t next_plan_turn_ = 0;
};

}  // namespace

std::unique_ptr<Strategy> make_model_search(const StrategySetup& setup) {
  return std::make_unique<ModelSearch>(setup);
}

}  // namespace stenciltune::core
