#pragma once

#include <string>
#include <string_view>

namespace stenciltune::core {

/// What a candidate's outputs are compared with.
enum class Validation {
  exact,  ///< A stencil's reference, bit for bit.
  reference_arguments,
  reference_kernel,
  default_configuration,
  none,
};

std::string to_string(Validation validation);
Validation parse_validation(std::string_view name);
/// For people, such as "validated against the reference kernel".
std::string in_words(Validation validation);

/// Whether two code versions differ at most in how candidates were validated.
bool is_same_code(std::string_view a, std::string_view b);

}  // namespace stenciltune::core
