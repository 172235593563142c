#include "space/space.hpp"

#include <algorithm>

#include "space/sampler.hpp"

namespace stenciltune::core {

double Space::total() const {
  double product = 1;
  for (const auto& parameter : parameters) product *= static_cast<double>(parameter.values.size());
  return product;
}

bool Space::contains(const Point& point) const {
  return std::all_of(constraints.begin(), constraints.end(),
                     [&](const Constraint& constraint) { return constraint.holds(point); });
}

void Space::for_each(const std::function<bool(const Point&)>& visit) const {
  Point point(parameters.size());
  if (!point.empty() || contains(point)) Part::whole(*this).walk(point, visit);
}

std::optional<Point> Space::sample(Random& random) const { return Sampler(*this).sample(random); }

std::vector<Point> Space::neighbours(const Point& point) const {
  std::vector<Point> found;
  for (std::size_t i = 0; i < point.size(); ++i) {
    auto changed = point;
    // Of very many values, only the nearest and an even spread of the others.
    constexpr std::uint32_t reach = 64;
    const auto stride = parameters[i].values.size() / reach + 1;
    for (changed[i] = 0; changed[i] < parameters[i].values.size(); ++changed[i]) {
      const auto gap = std::max(changed[i], point[i]) - std::min(changed[i], point[i]);
      if (gap == 0 || (gap > reach && gap % stride != 0)) continue;
      if (contains(changed)) found.push_back(changed);
      if (!adapt) continue;
      const auto adapted = locate(adapt(configuration(changed), parameters[i].name));
      if (adapted && *adapted != point && *adapted != changed) found.push_back(*adapted);
    }
  }
  return found;
}

Configuration Space::configuration(const Point& point) const {
  Configuration result;
  for (std::size_t i = 0; i < point.size(); ++i)
    result[parameters[i].name] = parameters[i].values[point[i]];
  return result;
}

std::optional<Point> Space::locate(const Configuration& configuration) const {
  Point point;
  for (const auto& [name, values, default_value] : parameters) {
    const auto given = configuration.find(name);
    if (given == configuration.end()) return std::nullopt;
    const auto value = std::find(values.begin(), values.end(), given->second);
    if (value == values.end()) return std::nullopt;
    point.push_back(value - values.begin());
  }
  if (configuration.size() != point.size() || !contains(point)) return std::nullopt;
  return point;
}

}  // namespace stenciltune::core
