#pragma once

#include <list>
#include <span>

#include "trial/awkward_checks.hpp"

namespace stenciltune::core {

/// Whether a winner is timed over all the job's steps, rather than scaled up from a few.
bool is_timed_in_full(const Job& job, double time_ms);
/// How many leaders a run-off has time for, where one timed run takes this long.
std::size_t run_off_size(double time_ms);

/// Compiles, validates and times the candidates of one job.
class GpuRunner : public Runner {
 public:
  /// Checks the plain kernel against the CPU reference, and times it. `samples` are the
  /// bytes of the first buffers, to time on in place of random ones.
  GpuRunner(Session& session, const Problem& problem, const Job& job, Cache cache,
            std::span<const std::string> samples = {});
  ~GpuRunner() override { drop_pending(); }
  GpuRunner(const GpuRunner&) = delete;
  GpuRunner& operator=(const GpuRunner&) = delete;

  std::size_t capacity() const override { return 2 * session_.pool().size(); }
  bool has_time_for(const Configuration& configuration, double seconds) override;
  void submit(const Configuration& configuration) override;
  std::optional<Trial> next(const Deadline& deadline) override;

  /// The problem's guess, corrected by how long this host has taken for the others.
  double compile_seconds(const Configuration& configuration) const;

  /// Gives up the candidates that are under way.
  void drop_pending();
  /// Waits for it to compile.
  Trial try_now(const Configuration& configuration);
  /// The time of each of a correct configuration's kernels.
  std::vector<double> time_kernels(const Configuration& configuration);

  /// Times correct trials again at length, in turns, and the copy beside them.
  std::vector<Trial> run_off(std::vector<Trial> leaders);
  /// Starts to compile the further kernels that `confirm` needs for this configuration.
  void prepare_to_confirm(const Configuration& configuration) {
    checks_.prepare_all(configuration);
  }
  /// Validates a trial at every awkward size and alignment, and times it over all its steps.
  Trial confirm(Trial trial);

  const Baseline& baseline() const { return baseline_; }
  /// What a user should know of their own kernel's default configuration and reference.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  struct Candidate {
    Configuration configuration;
    Compilation compilation;
  };

  void try_plain_kernel();
  /// Of a user's own kernel, where it may fail unless it is the reference.
  void try_default_configuration();
  Candidate prepare(const Configuration& configuration, const Job& job);
  Executable executable_of(const Candidate& candidate) const;
  Trial try_out(const Candidate& candidate);
  /// What a time that is scaled up from `timed` by steps is short of, where steps go several at
  /// once.
  double unevenness(const Configuration& configuration, const Job& timed) const;
  /// A lead over few steps may not last: the clocks fall under load, and the caches warm up.
  void time_over_more_steps(const std::vector<Trial*>& entrants);
  std::vector<double> time_kernels(const Executable& executable);
  /// Times them, scaled up to the whole job, and updates the floor if `with_copy`.
  Reply time(std::vector<Executable> executables, TimingPlan plan, bool with_copy);

  Session& session_;
  const Problem& problem_;
  Job job_;
  Job short_job_;
  Cache cache_;
  Session::Slot slot_;
  AwkwardChecks checks_;
  std::list<Candidate> pending_;
  Baseline baseline_;
  std::vector<std::string> warnings_;
  double best_ms_ = 0;
  /// Over the candidates so far, and one that stands for the problem's own word.
  double guessed_seconds_ = 1;
  double compiled_seconds_ = 1;
  double timeout_seconds_;
};

}  // namespace stenciltune::core
