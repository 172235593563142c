#pragma once

#include "cli/command.hpp"
#include "t1/checking.hpp"

namespace stenciltune::cli {

/// The flags for how a user's own kernel is validated.
struct CheckingOptions {
  bool no_validate = false;
  std::optional<std::string> absolute_tolerance;
  std::optional<std::string> relative_tolerance;

  /// `--atol` and `--rtol`.
  void declare_tolerances(const Command& command);
  /// Those, and `--no-validate`.
  void declare(const Command& command);

  core::Checking checking() const;
};

}  // namespace stenciltune::cli
