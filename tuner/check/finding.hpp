#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/records.hpp"

namespace stenciltune::core {

enum class RowStatus {
  same,
  faster,
  slower,
  wrong,
  missing,  ///< A row without a config, or a config without a row.
  too_noisy,
  needs_gpu,  ///< Its code has changed, and there is no GPU to time it on.
  new_spills,
};

std::string to_string(RowStatus status);

/// What a check found out about one row of a baseline.
struct Finding {
  std::string name;
  RowStatus status = RowStatus::missing;
  std::string reason = {};
  std::optional<Winner> before = {};
  /// The row as it would be recorded now. Without a GPU it keeps the times of `before`.
  std::optional<Winner> now = {};
  /// Of the time relative to the calibration kernel's: 0.08 is 8% slower.
  std::optional<double> change = {};
  std::string calibration = {};
  int measurements = 0;

  /// What differs between `before` and `now` besides the times, such as "NVRTC 12.8 -> 13.0".
  std::vector<std::string> differences() const;
};

/// Whether a row with this status fails the check. `strict` also fails those left undecided.
bool fails(RowStatus status, bool strict);
/// Whether a time or a code was really held against the baseline's.
bool was_compared(const Finding& finding);

}  // namespace stenciltune::core
