#pragma once

#include <span>
#include <string_view>

#include "problem/problem.hpp"
#include "stencil/schedule/policy.hpp"

namespace stenciltune::core {

struct Group;

/// A parameter's one declaration. Its default is that of its member.
struct PolicyField {
  std::string_view name;
  int Policy::*member;
  int least;
  int most;
  /// The values that a search tries. Null for a parameter of the cut, which only a stencil of
  /// several levels has.
  std::vector<int> (*offered)(const Group&, const Job&);

  bool is_of_cut() const { return offered == nullptr; }
  /// Whether it chooses a form of the whole stencil, and so is the same in all groups.
  bool is_of_form() const {
    return member == &Policy::inline_stages || member == &Policy::whole_windows;
  }
  bool is_power_of_two() const {
    return member == &Policy::load_bytes || member == &Policy::store_bytes;
  }
  /// Refuses a value that no template can run.
  int checked(const ParameterValue& value) const;
};

std::span<const PolicyField> policy_fields();
/// Refuses an unknown name, with a suggestion.
const PolicyField& policy_field(std::string_view name);

/// `base`, with the parameters that `configuration` has.
Policy to_policy(const Configuration& configuration, Policy base = {});
/// Those of the cut are left out, unless `has_cut`.
Configuration to_configuration(const Policy& policy, bool has_cut = false);

}  // namespace stenciltune::core
