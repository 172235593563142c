#include "cli/checking_options.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace stenciltune::cli {
namespace {

std::optional<double> parse_tolerance(const char* flag, const std::optional<std::string>& text) {
  if (!text) return std::nullopt;
  const auto number = core::parse_real(*text);
  if (!number) core::refuse("{} takes a number, such as 1e-4, not {}", flag, core::quote(*text));
  return number;
}

}  // namespace

void CheckingOptions::declare_tolerances(const Command& command) {
  command.option("--atol", "X", absolute_tolerance,
                 "Absolute tolerance, for your own kernel (default for floats: 1e-6)");
  command.option("--rtol", "X", relative_tolerance,
                 "Relative tolerance, for your own kernel (default for floats: 1e-5)");
}

void CheckingOptions::declare(const Command& command) {
  declare_tolerances(command);
  command.flag("--no-validate", no_validate,
               "Do not check your own kernel's outputs; the results are marked so");
}

core::Checking CheckingOptions::checking() const {
  if (no_validate && (absolute_tolerance || relative_tolerance))
    core::refuse("--no-validate compares nothing, so it takes no --atol or --rtol");
  return {no_validate, parse_tolerance("--atol", absolute_tolerance),
          parse_tolerance("--rtol", relative_tolerance)};
}

}  // namespace stenciltune::cli
