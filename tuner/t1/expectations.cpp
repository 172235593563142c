#include "t1/expectations.hpp"

#include <algorithm>
#include <cmath>

#include "base/names.hpp"

namespace stenciltune::core {
namespace {

Tolerance default_tolerance(const ArgumentType& type) {
  if (!type.is_real()) return {};
  return type.format.bytes == 2 ? Tolerance{1e-3, 1e-2} : Tolerance{1e-6, 1e-5};
}

bool is_tolerance(double value) { return value >= 0 && std::isfinite(value); }

std::optional<double> read_bound(const Field& section, const char* key) {
  const auto field = section.find(key);
  if (!field) return std::nullopt;
  if (!is_tolerance(field->real())) field->reject("a tolerance must be 0 or more");
  return field->real();
}

void adjust(Tolerance& tolerance, std::optional<double> absolute, std::optional<double> relative) {
  if (!absolute && !relative) return;
  tolerance = {absolute.value_or(tolerance.absolute), relative.value_or(tolerance.relative)};
}

void adjust(Tolerance& tolerance, const Field& section) {
  adjust(tolerance, read_bound(section, "AbsoluteTolerance"),
         read_bound(section, "RelativeTolerance"));
}

/// `ValidationMethod` and `ValidationThreshold`, as KTT means them.
void adjust_by_method(Tolerance& tolerance, const Field& reference) {
  enum class Method { summed, absolute, relative };
  constexpr Names<Method, 3> names{{{"absolutedifference", Method::summed},
                                    {"sidebysidecomparison", Method::absolute},
                                    {"sidebysiderelativecomparison", Method::relative}}};
  constexpr double negligible = 1e-4;
  const auto field = reference.find("ValidationMethod");
  const auto given = read_bound(reference, "ValidationThreshold");
  if (!field && !given) return;
  const double threshold = given.value_or(negligible);
  const auto method =
      field ? field->within([&] { return parse_name(names, field->text(), "validation method"); })
            : Method::absolute;
  tolerance = method == Method::relative ? Tolerance{std::min(negligible, threshold), threshold}
                                         : Tolerance{threshold, 0, method == Method::summed};
}

std::size_t target_of(const Field& reference, const std::vector<UserArgument>& arguments) {
  const auto field = reference.at("TargetName");
  std::vector<std::string> known;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].memory != UserArgument::Memory::vector) continue;
    if (arguments[i].name == trim(field.text())) return i;
    known.push_back(arguments[i].name);
  }
  field.reject(fmt::format("no Vector argument is named {}{}", quote(field.text()),
                           suggest(field.text(), known)));
}

}  // namespace

Expectations::Expectations(const Field& specification, const std::vector<UserArgument>& arguments,
                           const std::vector<Parameter>& parameters, const Path& folder,
                           const Checking& checking)
    : specification_(specification) {
  for (const auto& bound : {checking.absolute_tolerance, checking.relative_tolerance}) {
    if (bound && !is_tolerance(*bound)) refuse("a tolerance must be 0 or more, not {}", *bound);
  }
  const auto references = specification.items_at("ReferenceArguments");
  const bool has_kernel = specification.find("ReferenceKernel").has_value();
  if (has_kernel) validation_ = Validation::reference_kernel;
  if (!references.empty()) validation_ = Validation::reference_arguments;

  const bool marks_outputs = std::any_of(arguments.begin(), arguments.end(), [](const auto& each) {
    return each.has_buffer() && each.role == Role::output;
  });
  for (const auto& argument : arguments) {
    auto role = argument.role.value_or(marks_outputs ? Role::scratch : Role::output);
    if (!argument.has_buffer() || (role == Role::output && !references.empty() && !has_kernel))
      role = Role::scratch;
    auto& tolerance =
        expectations_.emplace_back(Expectation{role, default_tolerance(argument.type)}).tolerance;
    adjust(tolerance, specification);
    adjust(tolerance, argument.field);
  }
  for (const auto& reference : references) {
    const auto index = target_of(reference, arguments);
    auto& expectation = expectations_[index];
    if (expectation.values) reference.at("TargetName").reject("it has a reference already");
    expectation.role = Role::output;
    const auto& values =
        expectation.values.emplace(reference, arguments[index].type, parameters, folder, 0);
    if (const auto& formula = values.formula()) formula->expect_untuned("a reference");
    adjust_by_method(expectation.tolerance, reference);
    adjust(expectation.tolerance, reference);
  }
  const auto validates = specification.find("Validate");
  if (validates && validates->is_text()) validates->reject("expected true or false");
  const bool is_off =
      checking.is_off ||
      (validates && !validates->within([&] { return validates->literal().truth(); }));
  for (auto& expectation : expectations_) {
    adjust(expectation.tolerance, checking.absolute_tolerance, checking.relative_tolerance);
    if (is_off) expectation = {Role::unchecked};
  }
  if (is_off) validation_ = Validation::none;
}

bool Expectations::needs_reference_run() const {
  return std::any_of(expectations_.begin(), expectations_.end(), [](const Expectation& each) {
    return each.role == Role::output && !each.values;
  });
}

std::string Expectations::fingerprint() const {
  auto text = to_string(validation_);
  for (const auto& [role, tolerance, values] : expectations_) {
    text +=
        fmt::format("|{} {} {} {} {}", static_cast<int>(role), tolerance.absolute,
                    tolerance.relative, tolerance.is_summed, values ? values->fingerprint() : "");
  }
  return text;
}

std::vector<Buffer> Expectations::buffers(const std::vector<UserArgument>& arguments,
                                          const Extents& extents) const {
  std::vector<Buffer> buffers;
  bool has_output = false;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!arguments[i].has_buffer()) continue;
    const auto& [role, tolerance, values] = expectations_[i];
    auto& buffer = buffers.emplace_back(arguments[i].buffer(extents));
    auto array = buffer.user.value_or(UserArray{});
    array.tolerance = tolerance;
    if (values) array.expected = values->fill(extents);
    if (values && array.expected.kind == Fill::Kind::none)
      buffer.expected = values->bytes(arguments[i].elements(extents), extents);
    buffer.role = role;
    buffer.user = array;
    has_output = has_output || role == Role::output;
  }
  if (!has_output && validation_ != Validation::none) {
    specification_.reject(
        "no argument is an output, so nothing can be validated; give one \"AccessType\": "
        "\"WriteOnly\", or tune with --no-validate");
  }
  return buffers;
}

}  // namespace stenciltune::core
