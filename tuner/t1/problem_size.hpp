#pragma once

#include "base/size.hpp"
#include "t1/formula.hpp"

namespace stenciltune::core {

/// A `KernelSpecification`'s `ProblemSize`, which a job's size replaces.
class ProblemSize {
 public:
  ProblemSize(const Field& specification, const std::vector<Parameter>& parameters);

  bool is_given() const { return !axes_.empty(); }
  /// The parameters with several values that it is written in.
  std::set<std::string> tuned_names() const;
  /// What the file says, with each such parameter at its largest.
  const Size& own() const { return own_; }

  Extents extents(const Size& size) const;
  /// Those that one candidate's grid covers.
  Extents extents(const Size& size, const Configuration& configuration) const;

 private:
  std::vector<Formula> axes_;
  Size own_;
};

}  // namespace stenciltune::core
