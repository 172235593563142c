#include "rig/timer.hpp"

#include <algorithm>
#include <cmath>

#include "base/size.hpp"

namespace stenciltune::core {
namespace {

/// L2's replacement is not strictly oldest first, so the data must be several times its size.
constexpr std::uint64_t l2_multiple = 6;
constexpr std::size_t max_copies = 256;
constexpr double max_repeats = 512;
/// One run that takes this long needs neither a warm-up nor a graph to be judged.
constexpr double long_run_ms = 1;
/// Past the first of these, it does not matter what L2 holds. Past the second, one sample will do.
constexpr double cacheless_run_ms = 5;
constexpr double single_run_ms = 200;

}  // namespace

struct Timer::Series {
  Owned<CUgraphExec> graph;
  std::size_t repeats = 1;
  std::vector<double> samples_ms;
};

std::size_t Timer::copies_for(std::uint64_t bytes, Cache cache) const {
  if (cache == Cache::warm) return 1;
  return std::clamp<std::size_t>(
      divide_up(l2_multiple * l2_bytes_, std::max<std::uint64_t>(bytes, 1)), 1, max_copies);
}

void Timer::mark(CUevent event, bool in_graph) const {
  check(driver().cuEventRecordWithFlags(
            event, stream_.get(), in_graph ? CU_EVENT_RECORD_EXTERNAL : CU_EVENT_RECORD_DEFAULT),
        "timing");
}

double Timer::elapsed_ms() const {
  stream_.wait();
  float milliseconds = 0;
  check(driver().event_elapsed_time(&milliseconds, start_.get(), end_.get()), "timing");
  return milliseconds;
}

Timer::Series Timer::prepare(const Timed& subject, const TimingPlan& plan) {
  mark(start_.get(), false);
  subject.enqueue(subject.copies - 1);
  mark(end_.get(), false);
  const double first_ms = std::max(elapsed_ms(), 1e-3);
  if (first_ms > single_run_ms ||
      (plan.best_ms > 0 && first_ms > std::max(long_run_ms, 2 * plan.best_ms)))
    return {nullptr, 1, {first_ms}};

  const bool evicts = plan.cache == Cache::cold && subject.bytes > 0 &&
                      subject.copies * subject.bytes < 2 * l2_bytes_;
  if (evicts && evictor_.size() == 0) evictor_ = DeviceMemory(2 * l2_bytes_);
  Series series;
  const auto wanted =
      static_cast<std::size_t>(std::min(max_repeats, std::ceil(plan.sample_ms / first_ms)));
  series.repeats = evicts ? subject.copies : round_up(wanted, subject.copies);
  if (first_ms > cacheless_run_ms) series.repeats = 1;
  series.graph = stream_.capture([&] {
    if (evicts) stream_.fill(evictor_.address(), 0, evictor_.size());
    // What the run before leaves in L2, and has yet to write back, is then as in every other turn.
    if (first_ms < long_run_ms) subject.enqueue(subject.copies - 1);
    mark(start_.get(), true);
    for (std::size_t i = 0; i < series.repeats; ++i) subject.enqueue(i % subject.copies);
    mark(end_.get(), true);
  });
  return series;
}

std::vector<Timing> Timer::time(const std::vector<Timed>& subjects, const TimingPlan& plan) {
  constexpr double clearly_slower = 1.1;
  std::vector<Series> all(subjects.size());
  for (std::size_t i = 0; i < subjects.size(); ++i) all[i] = prepare(subjects[i], plan);
  for (int sample = 0; sample < plan.samples; ++sample) {
    for (auto& series : all) {
      if (!series.graph) continue;
      check(driver().cuGraphLaunch(series.graph.get(), stream_.get()), "timing");
      auto& samples = series.samples_ms;
      samples.push_back(elapsed_ms() / static_cast<double>(series.repeats));
      const double fastest = *std::min_element(samples.begin(), samples.end());
      if (plan.best_ms > 0 && sample > 0 && fastest > clearly_slower * plan.best_ms)
        series.graph.reset();
    }
  }
  std::vector<Timing> timings(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) timings[i] = summarize(all[i].samples_ms);
  return timings;
}

}  // namespace stenciltune::core
