#pragma once

#include <array>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"

namespace stenciltune::core {

/// The spellings of an enum's values. The first one for a value is the one that is written.
template <class Enum, std::size_t count>
using Names = std::array<std::pair<std::string_view, Enum>, count>;

template <class Enum, std::size_t count>
std::string name_in(const Names<Enum, count>& names, Enum value) {
  for (const auto& [name, named] : names) {
    if (named == value) return std::string(name);
  }
  return {};
}

/// Looks `text` up in any letter case. `what` names the kind of thing, for the error.
template <class Enum, std::size_t count>
Enum parse_name(const Names<Enum, count>& names, std::string_view text, std::string_view what) {
  const auto wanted = lower_case(trim(text));
  std::vector<std::string> known;
  for (const auto& [name, value] : names) {
    if (name == wanted) return value;
    if (name == name_in(names, value)) known.emplace_back(name);
  }
  refuse("unknown {} {}{}", what, quote(text), suggest(text, known));
}

}  // namespace stenciltune::core
