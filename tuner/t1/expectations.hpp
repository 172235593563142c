#pragma once

#include "problem/validation.hpp"
#include "t1/argument.hpp"
#include "t1/checking.hpp"

namespace stenciltune::core {

/// What each of a kernel's arrays must hold after a run, and within what tolerance.
class Expectations {
 public:
  Expectations(const Field& specification, const std::vector<UserArgument>& arguments,
               const std::vector<Parameter>& parameters, const Path& folder,
               const Checking& checking);

  Validation validation() const { return validation_; }
  /// Whether some output's right values come from running a kernel.
  bool needs_reference_run() const;
  /// Changes with anything here that could change a verdict.
  std::string fingerprint() const;

  /// One for each argument that has a buffer. Refuses to validate a kernel with no output.
  std::vector<Buffer> buffers(const std::vector<UserArgument>& arguments,
                              const Extents& extents) const;

 private:
  struct Expectation {
    Role role = Role::input;
    Tolerance tolerance = {};
    std::optional<ArgumentData> values = {};
  };

  Field specification_;
  Validation validation_ = Validation::default_configuration;
  std::vector<Expectation> expectations_;  ///< By argument.
};

}  // namespace stenciltune::core
