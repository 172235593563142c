#include "check/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/names.hpp"

namespace stenciltune::core {
namespace {

/// How many measurements in a row must agree once there is any doubt.
constexpr std::size_t agreeing = 3;

std::span<const Change> last_few(std::span<const Change> changes) {
  return changes.last(std::min(changes.size(), agreeing));
}

RowStatus status_of(double change, double threshold) {
  if (change > threshold) return RowStatus::slower;
  return change < -threshold ? RowStatus::faster : RowStatus::same;
}

/// The status, if it holds across the whole margin.
std::optional<RowStatus> clear_status(const Change& change, double threshold) {
  const auto status = status_of(change.value - change.margin, threshold);
  if (status != status_of(change.value + change.margin, threshold)) return std::nullopt;
  return status;
}

/// Whether they are precise and close together, so that only the threshold's nearness is at fault.
bool are_steady(std::span<const Change> changes, double threshold) {
  return std::all_of(changes.begin(), changes.end(), [&](const Change& change) {
    return change.margin + std::fabs(change.value - changes[typical_of(changes)].value) <=
           threshold / 2;
  });
}

}  // namespace

std::string to_string(Calibration calibration) {
  constexpr Names<Calibration, 4> names{{{"copy", Calibration::copy},
                                         {"arithmetic", Calibration::arithmetic},
                                         {"either", Calibration::either},
                                         {"none", Calibration::none}}};
  return name_in(names, calibration);
}

Calibration calibration_for(const Winner& row, std::size_t launches) {
  constexpr double memory_bound_up_to = 1.5;
  const auto& baseline = row.record.baseline;
  if (!baseline.copy_ms || row.record.bytes.value_or(0) == 0)
    return baseline.arithmetic_ms ? Calibration::either : Calibration::none;
  const double moving_ms = *baseline.copy_ms * static_cast<double>(launches);
  return baseline.arithmetic_ms && row.trial.timing.time_ms > memory_bound_up_to * moving_ms
             ? Calibration::arithmetic
             : Calibration::copy;
}

Change change_since(const Winner& row, Calibration calibration, const Measurement& measurement) {
  // A median is within this many interquartile ranges over the root of the count, 19 times in 20.
  constexpr double notch = 1.57;
  const auto relative_to = [&](const Timing& fixed, std::optional<double> fixed_before) {
    const double pace = fixed_before ? fixed.time_ms / *fixed_before : 1;
    const double ratio = measurement.winner.time_ms / row.trial.timing.time_ms / pace;
    const double spread =
        std::hypot(measurement.winner.spread, fixed.spread, row.trial.timing.spread);
    return Change{ratio - 1, ratio * notch * spread / std::sqrt(measurement.samples)};
  };
  const auto& baseline = row.record.baseline;
  if (calibration == Calibration::copy) return relative_to(measurement.copy, baseline.copy_ms);
  const auto raw = relative_to({}, std::nullopt);
  if (calibration == Calibration::none) return raw;
  const auto computed = relative_to(measurement.arithmetic, baseline.arithmetic_ms);
  const bool is_excused = std::fabs(computed.value) < std::fabs(raw.value);
  return calibration == Calibration::arithmetic || is_excused ? computed : raw;
}

std::optional<RowStatus> decide(std::span<const Change> changes, double threshold) {
  const auto latest = clear_status(changes.back(), threshold);
  if (changes.size() == 1 && latest == RowStatus::same) return latest;
  if (changes.size() < agreeing) return std::nullopt;
  const auto last = last_few(changes);
  const bool agree = std::all_of(last.begin(), last.end(), [&](const Change& change) {
    return clear_status(change, threshold) == latest;
  });
  if (latest && agree) return latest;
  if (changes.size() < max_measurements) return std::nullopt;
  return are_steady(last, threshold) ? status_of(changes[typical_of(changes)].value, threshold)
                                     : RowStatus::too_noisy;
}

std::size_t typical_of(std::span<const Change> changes) {
  std::vector<std::size_t> indices(last_few(changes).size());
  std::iota(indices.begin(), indices.end(), changes.size() - indices.size());
  std::sort(indices.begin(), indices.end(),
            [&](std::size_t a, std::size_t b) { return changes[a].value < changes[b].value; });
  return indices[indices.size() / 2];
}

double parse_threshold(std::string_view text) {
  auto digits = trim(text);
  const bool has_sign = digits.ends_with('%');
  if (has_sign) digits.remove_suffix(1);
  const auto percent = parse_real(digits);
  if (!percent || !(*percent > 0 && std::isfinite(*percent)))
    refuse("--threshold takes a percentage above 0, such as 5%, not {}", quote(text));
  if (!has_sign && *percent < 1)
    refuse("--threshold {0:g} is ambiguous; write {1:g}% or {0:g}%", *percent, *percent * 100);
  return *percent / 100;
}

}  // namespace stenciltune::core
