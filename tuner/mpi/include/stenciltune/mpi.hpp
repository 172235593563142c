// A stencil on a grid that is split among MPI's ranks. Link stenciltune::mpi.
#pragma once

#include <mpi.h>

#include <stenciltune/stenciltune.hpp>

#pragma GCC visibility push(default)
namespace stenciltune::mpi {

/// All ranks make, use and destroy it together, between `MPI_Init` and `MPI_Finalize`. If a call
/// fails on one of them, it throws the same error on all.
class Grid {
 public:
  /// A Cartesian communicator's axes are `[z,] y, x`, or the first of those. Its periods do not
  /// matter: the stencil's borders say what wraps.
  Grid(const Stencil& stencil, Size whole, MPI_Comm communicator, const GridOptions& options = {});
  ~Grid();
  Grid(Grid&&) noexcept;
  Grid& operator=(Grid&&) noexcept;

  /// Their counts in x, y and z.
  std::array<int, 3> ranks() const;
  /// This rank's cells.
  std::array<std::int64_t, 3> first() const;
  Size size() const;

  /// As `Stencil::launch_with` for a job of `size()`: the views hold no halos. It returns when the
  /// work is done, and each reduction then has the whole grid's values. It takes no scratch memory.
  void run(Views inputs, Views outputs, void* stream = nullptr, const LaunchOptions& options = {},
           const LaunchExtras& extras = {});
  /// In the last run.
  int steps_between_exchanges() const;

  /// Tunes each size of part once on each model of GPU, and then the steps between exchanges.
  void tune(const TuneOptions& options = {});

 private:
  struct __attribute__((visibility("hidden"))) State;
  std::unique_ptr<State> state_;
};

}  // namespace stenciltune::mpi
#pragma GCC visibility pop
