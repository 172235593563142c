#include "stencil/model/total.hpp"

#include <bit>
#include <cmath>
#include <cstring>

#include "templates/binned_sum.cuh"

namespace stenciltune::core {

Total::Total(const ImageSpec& reduction)
    : op_(reduction.reduction),
      is_real_(is_real(reduction.type)),
      integer_(op_ == Reduction::min ? INT64_MAX : INT64_MIN),
      real_(op_ == Reduction::min ? HUGE_VAL : -HUGE_VAL),
      bins_{{kernel::least_top_bin, 0}} {
  if (op_ != Reduction::sum) return;
  integer_ = 0;
  real_ = 0;
}

void Total::add(const char* term) {
  if (!is_real_) {
    std::int64_t value = 0;
    std::memcpy(&value, term, sizeof value);
    if (op_ == Reduction::sum) __builtin_add_overflow(integer_, value, &integer_);  // It wraps.
    if (op_ != Reduction::sum)
      integer_ = op_ == Reduction::min ? std::min(integer_, value) : std::max(integer_, value);
    return;
  }
  const double value = load_element(ElementType::float64, term);
  if (op_ != Reduction::sum) {
    real_ = op_ == Reduction::min ? kernel::portable_minimum(real_, value)
                                  : kernel::portable_maximum(real_, value);
  } else if (!std::isfinite(value)) {
    real_ += value;
  } else if (value != 0) {
    add_to_bins(value);
  }
}

/// Written apart from the templates' slicing, so that each checks the other.
void Total::add_to_bins(double term) {
  int top = kernel::least_top_bin;
  while (std::ilogb(term) >= kernel::exponent_of_bin(top) + kernel::bin_bits - 1) ++top;
  double rest = std::ldexp(term, -kernel::exponent_of_bin(top));
  for (int bin = top; bin > top - kernel::kept_bins; --bin) {
    const double slice = std::nearbyint(rest);
    bins_[bin] += static_cast<std::int64_t>(slice);
    rest = std::ldexp(rest - slice, kernel::bin_bits);
  }
}

void Total::add(const kernel::PartialTotal& part) {
  if (!is_real_ || op_ != Reduction::sum) return add(reinterpret_cast<const char*>(part.words));
  const auto sum = std::bit_cast<kernel::BinnedTotal>(part);
  if (sum.specials != 0) real_ += sum.value();
  for (int i = 0; i < kernel::kept_bins; ++i)
    bins_[static_cast<int>(sum.top) - i] +=
        sum.bins[i].high * (__int128{1} << 32) + sum.bins[i].low;
}

kernel::PartialTotal Total::partial() const {
  if (!is_real_) return {{static_cast<kernel::uint64>(integer_)}};
  if (op_ != Reduction::sum) return {{std::bit_cast<kernel::uint64>(real_)}};
  kernel::BinnedTotal kept{{}, bins_.rbegin()->first, 0};
  if (real_ != 0) kept.specials = (real_ < 0 ? 0 : 1) | (real_ > 0 ? 0 : 2);
  for (const auto& [bin, sum] : bins_) {
    if (kept.top - bin >= kernel::kept_bins) continue;
    kept.bins[kept.top - bin] = {static_cast<std::int64_t>(sum >> 32),
                                 static_cast<std::uint32_t>(sum)};
  }
  return std::bit_cast<kernel::PartialTotal>(kept);
}

void Total::store(char* to) const {
  const auto own = partial();
  if (!is_real_ || op_ != Reduction::sum)
    return static_cast<void>(std::memcpy(to, own.words, sizeof own.words[0]));
  store_element(ElementType::float64, std::bit_cast<kernel::BinnedTotal>(own).value(), to);
}

}  // namespace stenciltune::core
