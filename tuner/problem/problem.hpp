#pragma once

#include <optional>
#include <string>
#include <vector>

#include <algorithm>
#include "base/size.hpp"
#include "cuda/gpu.hpp"
#include "problem/validation.hpp"
#include "problem/workload.hpp"
#include "space/space.hpp"

namespace stenciltune::core {

inline constexpr int full_alignment = 16;
/// Rows that are aligned this well run faster with plain accesses than with realigned ones.
inline constexpr int wide_alignment = 8;

/// The time of a longer job is scaled up from fewer.
inline constexpr int max_timed_steps = 20'000;

/// One run of a problem.
struct Job {
  Size size;
  int steps = 1;
  /// Every row starts on a multiple of this many bytes: a power of two up to `full_alignment`.
  int alignment = full_alignment;
  /// Whether the images lie inside larger ones, with gaps between their rows.
  bool is_region = false;
};

/// The least work that a job takes.
struct Cost {
  std::uint64_t bytes = 0;  ///< Read and written.
  double operations = 0;    ///< Floating-point instructions.
  bool in_double = false;

  /// The longer of a copy of its bytes, and its arithmetic at the GPU's peak rate.
  double floor_ms(const Gpu& gpu, double copy_ms) const {
    const auto rate = peak_rate(gpu, in_double);
    return std::max(copy_ms, rate ? operations / *rate * 1e3 : 0);
  }
};

struct ProblemIdentity {
  std::string name;
  std::string content;  ///< A hash of what is computed.
  /// A hash of the code that computes it. A change makes results stale. For a user's kernel, "+"
  /// and a hash of its reference, tolerances and fixed parameters follow: verdicts hold under
  /// those.
  std::string code_version;
  Validation validation = Validation::exact;
  /// Where the caller chose them, so that the problem can be made again from its edited config.
  std::optional<int> channels = {};
};

/// A configuration whose program has several kernels, and the time of each.
struct KernelTimes {
  Configuration configuration;
  std::vector<double> times_ms;
};

/// All that tuning knows of a stencil or of a user's kernel. It may be used from many threads.
class Problem {
 public:
  virtual ~Problem() = default;

  virtual ProblemIdentity identity() const = 0;
  /// What `tune` covers when it is given no size.
  virtual std::vector<Size> sizes() const = 0;
  /// The job on dense images of this size.
  virtual Job job(const Size& size) const = 0;
  /// A job of few enough steps to search on, whose time scales up to `job`'s.
  virtual Job shortened(const Job& job) const { return job; }
  /// The steps that a configuration does in one go. The last go of a job takes as long as the
  /// others.
  virtual int steps_at_once(const Configuration& /*configuration*/, const Job& /*job*/) const {
    return 1;
  }
  /// Small jobs at sizes and alignments that break kernels. A winner must be right on all.
  virtual std::vector<Job> awkward_jobs() const { return {}; }

  virtual Space space(const Gpu& gpu, const Job& job) const = 0;
  /// Sound configurations, the most promising first. There is at least one.
  virtual std::vector<Configuration> starting_points(const Gpu& gpu, const Job& job) const = 0;
  /// The first of those, which a job runs until it is tuned.
  virtual Configuration first_pick(const Gpu& gpu, const Job& job) const {
    return starting_points(gpu, job).front();
  }
  /// The untuned kernel, which speed-ups are measured against.
  virtual Configuration plain_configuration() const = 0;
  /// Whether a configuration that won another job may stand in for this one, once `fitted`.
  virtual bool can_borrow(const Configuration& /*configuration*/, const Gpu& /*gpu*/,
                          const Job& /*job*/) const {
    return true;
  }
  /// What won the job `tuned`, reshaped for another. It still has to be `fitted`.
  virtual Configuration rescaled(const Configuration& winner, const Job& /*tuned*/,
                                 const Gpu& /*gpu*/, const Job& /*job*/) const {
    return winner;
  }
  /// The fastest configuration that the kernels of these can make up between them.
  virtual std::optional<Configuration> combined(const std::vector<KernelTimes>& /*timed*/,
                                                const Job& /*job*/) const {
    return std::nullopt;
  }
  /// The nearest configuration that this GPU and job can run.
  virtual Configuration fitted(const Configuration& configuration, const Gpu& gpu,
                               const Job& job) const = 0;
  /// `base` with a user's settings, and the rest adapted to them. Refuses settings that cannot run.
  virtual Configuration with_settings(const Configuration& base, const Configuration& settings,
                                      const Gpu& gpu, const Job& job) const = 0;

  /// `configuration` must fit the job.
  virtual Program program(const Configuration& configuration, const Job& job) const = 0;
  /// A guess at the time to compile the slowest of its kernels. A search scales it by what it has
  /// seen, so one guess for all becomes their mean.
  virtual double compile_seconds(const Configuration& /*configuration*/, const Job& /*job*/) const {
    return 0.1;
  }
  /// A hash of the code that a configuration compiles. Empty where `code_version` says it all.
  virtual std::string source_hash(const Configuration& /*configuration*/,
                                  const Job& /*job*/) const {
    return {};
  }
  virtual Workload workload(const Job& job) const = 0;
  /// Empty where that is unknown.
  virtual std::optional<Cost> cost(const Job& job) const = 0;
};

}  // namespace stenciltune::core
