#pragma once

#include <span>

#include "check/finding.hpp"

namespace stenciltune::core {

/// The fixed kernel that a row's time is taken relative to.
enum class Calibration {
  copy,
  arithmetic,
  either,  ///< The row's traffic is unknown. The arithmetic kernel may excuse it, never accuse it.
  none,
};
std::string to_string(Calibration calibration);

/// The copy, unless the row took much longer than its `launches` take to move their data.
Calibration calibration_for(const Winner& row, std::size_t launches);

/// A winner and the calibration kernels, timed in turns.
struct Measurement {
  Timing winner;
  Timing copy;
  Timing arithmetic;
  int samples = 1;
};

/// How much slower than its row a winner has become, as a share, and how unsure that is.
struct Change {
  double value = 0;
  double margin = 0;
};
Change change_since(const Winner& row, Calibration calibration, const Measurement& measurement);

inline constexpr std::size_t max_measurements = 7;

/// Same, faster, slower or too noisy; or nothing, if it must be measured again.
std::optional<RowStatus> decide(std::span<const Change> changes, double threshold);
/// The index of the change that stands for them all: the median of the last few.
std::size_t typical_of(std::span<const Change> changes);

/// Reads a percentage, such as "5%", as a share.
double parse_threshold(std::string_view text);

}  // namespace stenciltune::core
