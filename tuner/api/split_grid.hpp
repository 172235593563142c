// What the MPI component and the Python package build their grids on. As with internals.hpp, they
// come with the library that they were built with, so this header is not installed.
#pragma once

#include <stenciltune/stenciltune.hpp>

#include "grid/network.hpp"

#pragma GCC visibility push(default)
namespace stenciltune {

/// `core::GridJob`, in the public types. The network must outlive it.
class SplitGrid {
 public:
  /// `layout` are the extents of a Cartesian communicator, if it is one.
  SplitGrid(core::Network& network, const Stencil& stencil, Size whole,
            const std::vector<int>& layout, const GridOptions& options);
  ~SplitGrid();
  SplitGrid(const SplitGrid&) = delete;
  SplitGrid& operator=(const SplitGrid&) = delete;

  std::array<int, 3> ranks() const;
  std::array<std::int64_t, 3> first() const;
  Size size() const;
  int steps_between_exchanges() const;

  void run(Views inputs, Views outputs, void* stream, const LaunchOptions& options,
           const LaunchExtras& extras);
  /// See `Internals::run_on_host`.
  void run_on_host(Views inputs, Views outputs, const LaunchOptions& options,
                   const LaunchExtras& extras, bool may_use_gpu);
  void tune(const TuneOptions& options);

 private:
  struct __attribute__((visibility("hidden"))) State;
  std::unique_ptr<State> state_;
};

/// As `core::together`, for a caller's own checks.
void on_all_ranks(core::Network& network, const std::function<void()>& work);

}  // namespace stenciltune
#pragma GCC visibility pop
