#pragma once

#include "explain/evidence.hpp"

namespace stenciltune::core {

/// What can hold a kernel back.
enum class Limit {
  unknown,
  failure,
  floor,
  launch,
  dram,
  partial_stores,
  latency,
  l1_requests,
  l2_reads,
  bank_conflicts,
  staging,
  spills,
  arithmetic,
};

/// One thing that costs a configuration time.
struct Bottleneck {
  Limit limit;
  /// Roughly the time that this alone would take, in copies of the kernel's traffic. It only
  /// ranks bottlenecks, and is never shown.
  double weight;
  std::string cause;  ///< A sentence without its full stop.
  /// Settings of a stencil that would lift it, the best first. They need not be able to run.
  std::vector<Configuration> remedies = {};
  /// What to do in a user's own kernel, to follow "To lift it, ".
  std::string advice = {};
};

/// The heaviest first.
std::vector<Bottleneck> bottlenecks_of(const Subject& subject, const Evidence& evidence);

}  // namespace stenciltune::core
