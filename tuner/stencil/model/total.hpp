#pragma once

#include <map>

#include "stencil/model/image_spec.hpp"

namespace stenciltune::core {

/// A reduction on the CPU, whose terms and result are elements of its type.
class Total {
 public:
  explicit Total(const ImageSpec& reduction);

  void add(const char* term);
  /// The total of another part of the grid.
  void add(const kernel::PartialTotal& part);
  void store(char* to) const;
  kernel::PartialTotal partial() const;

 private:
  void add_to_bins(double term);

  Reduction op_;
  bool is_real_;
  std::int64_t integer_;
  double real_;  ///< Of a sum, only its infinities and NaNs.
  std::map<int, __int128> bins_;
};

}  // namespace stenciltune::core
