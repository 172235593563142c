#include "search/features.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/text.hpp"

namespace stenciltune::core {
namespace {

using Column = std::vector<float>;

/// Empty unless all the values are numbers.
std::vector<double> numbers_of(const Parameter& parameter) {
  std::vector<double> numbers;
  for (const auto& held : parameter.values) {
    const auto value = to_value(held);
    if (!value.is_number() || !std::isfinite(value.real())) return {};
    numbers.push_back(value.real());
  }
  return numbers;
}

template <class Function>
Column mapped(const std::vector<double>& numbers, Function function) {
  Column column(numbers.size());
  std::transform(numbers.begin(), numbers.end(), column.begin(), function);
  return column;
}

float range_of(const Column& column) {
  const auto [least, most] = std::minmax_element(column.begin(), column.end());
  return *most - *least;
}

/// Whether two columns put every pair of values about equally far apart.
bool are_alike(const Column& a, const Column& b) {
  constexpr float tolerance = 0.1F;
  Column differences(a.size());
  std::transform(a.begin(), a.end(), b.begin(), differences.begin(), std::minus());
  return range_of(differences) < tolerance;
}

}  // namespace

Features::Features(const Space& space) {
  for (std::size_t i = 0; i < space.parameters.size(); ++i) add_parameter(i, space.parameters[i]);
  add_shapes(space);
}

void Features::add_parameter(std::size_t index, const Parameter& parameter) {
  if (parameter.values.size() == 1) return;
  std::vector<Column> columns;
  const auto add = [&](Column column) {
    const float range = range_of(column);
    if (range == 0) return;
    for (auto& value : column) value /= range;
    if (std::none_of(columns.begin(), columns.end(),
                     [&](const Column& other) { return are_alike(column, other); }))
      columns.push_back(std::move(column));
  };
  if (const auto numbers = numbers_of(parameter); numbers.size() > 2) {
    auto sorted = numbers;
    std::sort(sorted.begin(), sorted.end());
    add(mapped(numbers, [&](double number) {
      return std::lower_bound(sorted.begin(), sorted.end(), number) - sorted.begin();
    }));
    if (sorted[0] >= 0)
      add(mapped(numbers,
                 [&](double number) { return std::log2(sorted[0] > 0 ? number : number + 1); }));
    add(mapped(numbers, [](double number) {
      int exponent = 0;
      return std::frexp(number, &exponent) == 0.5 ? 1 : 0;
    }));
  }
  const float share = 1 / static_cast<float>(columns.size() + 1);
  // Where the values have an order, that says more than whether two are the same.
  const float identity_share = columns.empty() ? share : share / 2;
  for (auto& column : columns) features_.push_back({{{index, std::move(column)}}, share});
  Column identity(parameter.values.size());
  std::iota(identity.begin(), identity.end(), 0);
  features_.push_back({{{index, std::move(identity)}}, identity_share});
}

void Features::add_shapes(const Space& space) {
  std::map<std::string, std::vector<Term>> shapes;
  for (std::size_t i = 0; i < space.parameters.size(); ++i) {
    const auto name = lower_case(space.parameters[i].name);
    const auto numbers = numbers_of(space.parameters[i]);
    const bool is_axis = name.ends_with('x') || name.ends_with('y') || name.ends_with('z');
    if (!is_axis || numbers.size() < 2 || *std::min_element(numbers.begin(), numbers.end()) <= 0)
      continue;
    shapes[name.substr(0, name.size() - 1)].push_back(
        {i, mapped(numbers, [](double number) { return std::log2(number); })});
  }
  for (auto& [stem, terms] : shapes) {
    float sum = 0;
    for (const auto& term : terms) sum += range_of(term.by_value);
    if (terms.size() < 2 || sum == 0) continue;
    for (auto& term : terms) {
      for (auto& value : term.by_value) value /= sum;
    }
    features_.push_back({std::move(terms), 1});
  }
}

std::vector<float> Features::of(const std::vector<Point>& points) const {
  std::vector<float> values;
  values.reserve(points.size() * count());
  for (const auto& feature : features_) {
    for (const auto& point : points) {
      float sum = 0;
      for (const auto& term : feature.terms) sum += term.by_value[point[term.parameter]];
      values.push_back(sum);
    }
  }
  return values;
}

std::vector<float> Features::shares() const {
  float total = 0;
  for (const auto& feature : features_) total += feature.share;
  std::vector<float> shares(count());
  std::transform(features_.begin(), features_.end(), shares.begin(),
                 [&](const Feature& feature) { return feature.share / total; });
  return shares;
}

}  // namespace stenciltune::core
