#pragma once

#include "grid/rounds.hpp"
#include "runtime/bound_images.hpp"
#include "tuning/tune.hpp"

namespace stenciltune::core {

struct GridSettings {
  Path database;
  KernelCache kernels = KernelCache();
  Cache cache = Cache::cold;
  Configuration parameters = {};    ///< Fixed ones.
  Ranks ranks = {};                 ///< A count of 0 is chosen.
  int steps_between_exchanges = 0;  ///< 0: the tuned number, or else as many as the kernels fuse.
  bool exchanges_alone = false;     ///< See `Split`.
};

/// Where a rank's images are, and what computes on them.
enum class Venue { gpu, gpu_from_host, emulator, reference };

/// A stencil on a grid that is split among ranks. All ranks make the same calls, and if one fails,
/// all throw its error.
class GridJob {
 public:
  GridJob(Network& network, Config config, Overrides overrides, const Size& whole,
          GridSettings settings);
  ~GridJob();
  GridJob(const GridJob&) = delete;
  GridJob& operator=(const GridJob&) = delete;

  const Stencil& stencil() const { return problem_->stencil(); }
  const Split& split() const { return *split_; }
  Region own_cells() const { return split_->part_of(network_.rank()); }

  /// The views hold this rank's cells, with no halos. It returns when the outputs are whole, and
  /// each reduction has the whole grid's values.
  void run(Venue venue, Views inputs, Views outputs, CUstream stream, const LaunchOptions& options,
           const LaunchExtras& extras);

  /// These are of the last run. The matches are of its own cells, and then of each rim.
  int steps_between_exchanges() const { return prepared_.steps_a_round; }
  const std::vector<Match>& matches() const { return rounds_->matches(); }

  /// Each size of part once on each model of GPU. Only rank 0 writes the database, and gets the
  /// jobs.
  std::vector<Tuned> tune_parts(const SessionOptions& session, const TuneOptions& options);
  /// Likewise the steps between exchanges, where there is a choice. It is for after `tune_parts`.
  std::optional<Tuned> tune_exchanges(int device);

 private:
  /// What the machine and the rounds were made for.
  struct Prepared {
    Venue venue = Venue::gpu;
    int device = -1;
    int steps = 0;
    int alignment = 0;
    int steps_a_round = 0;
  };

  /// Between exchanges.
  int wanted_steps(const Job& job) const;
  /// One whose passes end every `steps_a_round`, unless that is 0.
  Match choose(const Job& job, int steps_a_round) const;
  void prepare(const Job& job, int steps_a_round);
  JobRecord record_of_exchanges(int steps) const;

  Network& network_;
  Config config_;
  Overrides overrides_;
  GridSettings settings_;
  std::unique_ptr<const StencilProblem> problem_;
  std::unique_ptr<const Split> split_;
  CUstream stream_ = nullptr;
  Prepared prepared_;
  std::unique_ptr<Machine> machine_;
  std::unique_ptr<Rounds> rounds_;
};

}  // namespace stenciltune::core
