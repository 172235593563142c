#include "base/spelling.hpp"

#include <algorithm>
#include <numeric>

#include "base/text.hpp"

namespace stenciltune::core {
namespace {

/// Edit distance, in which swapping two neighbours is one edit.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  auto previous = row;
  auto before_previous = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    before_previous.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min(
          {previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], before_previous[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string> closest_spelling(std::string_view given,
                                            const std::vector<std::string>& known) {
  constexpr std::size_t max_compared_length = 40;
  const auto wanted = lower_case(given.substr(0, max_compared_length));
  std::optional<std::string> closest;
  std::size_t smallest = std::max<std::size_t>(1, wanted.size() / 3) + 1;
  for (const auto& name : known) {
    const auto distance = edit_distance(wanted, lower_case(name.substr(0, max_compared_length)));
    if (distance < smallest) {
      smallest = distance;
      closest = name;
    }
  }
  return closest;
}

}  // namespace stenciltune::core
