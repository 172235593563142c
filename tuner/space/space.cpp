#include "space/space.hpp"

#include <algorithm>

namespace stenciltune::core {
namespace {

bool visit_from(const Space& space, std::size_t depth, Point& point,
                const std::function<bool(const Point&)>& visit) {
  if (depth == point.size()) return visit(point);
  for (point[depth] = 0; point[depth] < space.parameters[depth].values.size(); ++point[depth]) {
    const bool is_allowed = std::all_of(
        space.constraints.begin(), space.constraints.end(), [&](const Constraint& constraint) {
          return constraint.last_parameter != depth || constraint.holds(point);
        });
    if (is_allowed && !visit_from(space, depth + 1, point, visit)) return false;
  }
  point[depth] = 0;
  return true;
}

}  // namespace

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
  if (!point.empty() || contains(point)) visit_from(*this, 0, point, visit);
}

std::optional<Point> Space::sample(Random& random) const {
  constexpr int max_draws = 200'000;
  Point point(parameters.size());
  for (int draw = 0; draw < max_draws; ++draw) {
    for (std::size_t i = 0; i < point.size(); ++i)
      point[i] = random() % parameters[i].values.size();
    if (contains(point)) return point;
  }
  return std::nullopt;
}

std::vector<Point> Space::neighbours(const Point& point) const {
  std::vector<Point> found;
  for (std::size_t i = 0; i < point.size(); ++i) {
    auto changed = point;
    for (changed[i] = 0; changed[i] < parameters[i].values.size(); ++changed[i]) {
      if (changed[i] == point[i]) continue;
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
