#pragma once

#include <span>

#include "api/internals.hpp"

namespace stenciltune::python {

using Numbers = std::map<std::string, std::vector<double>>;

/// All that is known of a call once its arrays' shapes are, so that a call adds only addresses.
struct PlannedLaunch {
  Stencil stencil;
  std::vector<View> views;  ///< The inputs and then the outputs, with no addresses.
  int steps = 0;
  LaunchExtras extras = {};
  std::size_t scratch_bytes = 0;

  /// Refuses now what a launch would.
  void check(Numbers numbers) const;
  /// An address past those of the views is that of the scratch memory.
  void on_gpu(std::span<const std::uintptr_t> addresses, std::uintptr_t stream, Numbers numbers,
              bool waits) const;
  void on_host(std::span<const std::uintptr_t> addresses, Numbers numbers, bool may_use_gpu) const;
};

class PlacedViews {
 public:
  PlacedViews(const PlannedLaunch& launch, std::span<const std::uintptr_t> addresses);

  Views inputs() const { return {all_.data(), inputs_}; }
  Views outputs() const { return {all_.data() + inputs_, all_.size() - inputs_}; }

 private:
  std::vector<View> all_;
  std::size_t inputs_;
};

}  // namespace stenciltune::python
