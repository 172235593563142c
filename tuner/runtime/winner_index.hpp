#pragma once

#include <mutex>

#include "runtime/lookup.hpp"

namespace stenciltune::core {

/// Answers as `look_up` does over `known_winners`, but reads only the winners nearest to a job, so
/// that a large database costs little. Many threads may use it. It must not outlive its problem.
class WinnerIndex {
 public:
  WinnerIndex(const Problem& problem, Store store);

  /// The GPU that a user means by a name: see `named_gpu`.
  Gpu gpu_named(std::string_view name) const;
  Match look_up(const Gpu& gpu, const Job& job, Cache cache) const;

 private:
  const Problem& problem_;
  std::unique_ptr<std::mutex> store_mutex_ = std::make_unique<std::mutex>();
  Store store_;
  std::vector<Winner> shipped_;
  /// The store's, and then one for each shipped winner, whose `id` is its place in `shipped_`.
  std::vector<GpuJobs> gpus_;
  std::size_t stored_gpus_;
};

}  // namespace stenciltune::core
