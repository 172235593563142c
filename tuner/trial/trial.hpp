#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/deadline.hpp"
#include "problem/executable.hpp"
#include "problem/verdict.hpp"
#include "space/configuration.hpp"

namespace stenciltune::core {

/// Where a timed launch finds its data.
enum class Cache { cold, warm };
std::string to_string(Cache cache);
Cache parse_cache(std::string_view name);

struct Timing {
  double time_ms = 0;  ///< The median.
  double spread = 0;   ///< The interquartile range, as a share of the median.
};
Timing summarize(std::vector<double> samples_ms);

/// What a job's times are measured against.
struct Baseline {
  std::optional<double> copy_ms;   ///< One copy of the job's traffic.
  std::optional<double> floor_ms;  ///< The larger of that and its arithmetic at the peak rate.
  std::optional<double> plain_ms;
  /// A fixed kernel of multiply-adds, which tells how fast this card computes.
  std::optional<double> arithmetic_ms = {};
};

/// One candidate, tried.
struct Trial {
  Configuration configuration;
  Verdict verdict = {};
  Timing timing = {};  ///< Of all the job's steps, if it was correct.
  Resources resources = {};
  std::string code_hash = {};
  /// It won a run-off, and was right at every awkward size and alignment.
  bool is_confirmed = false;
  /// The store sets these three, from the run that timed it.
  std::string tried_at = {};
  Baseline baseline = {};
  int driver_version = 0;
  std::string source_hash = {};  ///< As the problem gave it.
  /// Of each kernel, where there are several and the trial is fast enough to matter. Not stored.
  std::vector<double> kernel_ms = {};
};

/// Tries candidates, on a GPU or against a recording.
class Runner {
 public:
  virtual ~Runner() = default;

  /// How many candidates to keep submitted, so that nothing idles.
  virtual std::size_t capacity() const = 0;
  /// Whether a candidate is likely to have its result within that time.
  virtual bool has_time_for(const Configuration& /*configuration*/, double /*seconds*/) {
    return true;
  }
  virtual void submit(const Configuration& configuration) = 0;
  /// The trial of any submitted candidate. Empty if none is ready by the deadline.
  virtual std::optional<Trial> next(const Deadline& deadline) = 0;
};

/// Notes a program's code in its trial, and says whether it compiled.
Verdict note_code(Trial& trial, const Executable& executable);

}  // namespace stenciltune::core
