#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "problem/workload.hpp"

namespace stenciltune::core {

enum class Status { correct, wrong, compile_failed, launch_refused, faulted, timed_out };

std::string to_string(Status status);
Status parse_status(std::string_view name);

/// How a candidate fared, and why if it failed.
struct Verdict {
  Status status = Status::correct;
  std::string reason = {};

  bool is_correct() const { return status == Status::correct; }
};

/// The verdict on `count` elements that differ, the first at byte `offset`, which is outside the
/// buffer where a guard band was written.
Verdict wrong_values(const Workload& workload, const Buffer& buffer, std::int64_t offset,
                     std::uint64_t count, double got, double expected);

/// Compares what a run left in a buffer with what it should have. All NaNs are equal.
Verdict compare_on_host(const Workload& workload, const Buffer& buffer, std::string_view got);

/// The verdict on a source that did not compile: the log's first error.
Verdict compile_failure(std::string_view log);

}  // namespace stenciltune::core
