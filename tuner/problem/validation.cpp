#include "problem/validation.hpp"

#include "base/names.hpp"

namespace stenciltune::core {
namespace {

constexpr Names<Validation, 5> validation_names{{
    {"exact", Validation::exact},
    {"reference-arguments", Validation::reference_arguments},
    {"reference-kernel", Validation::reference_kernel},
    {"default-configuration", Validation::default_configuration},
    {"none", Validation::none},
}};

}  // namespace

std::string to_string(Validation validation) { return name_in(validation_names, validation); }
Validation parse_validation(std::string_view name) {
  return parse_name(validation_names, name, "validation");
}

std::string in_words(Validation validation) {
  constexpr Names<Validation, 5> words{{
      {"validated bit for bit against the reference", Validation::exact},
      {"validated against ReferenceArguments", Validation::reference_arguments},
      {"validated against the reference kernel", Validation::reference_kernel},
      {"validated by agreement with the default configuration", Validation::default_configuration},
      {"NOT VALIDATED: the outputs were not checked, and may be wrong", Validation::none},
  }};
  return name_in(words, validation);
}

bool is_same_code(std::string_view a, std::string_view b) {
  return a.substr(0, a.find('+')) == b.substr(0, b.find('+'));
}

}  // namespace stenciltune::core
