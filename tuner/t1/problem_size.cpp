#include "t1/problem_size.hpp"

#include <algorithm>

namespace stenciltune::core {

ProblemSize::ProblemSize(const Field& specification, const std::vector<Parameter>& parameters) {
  Configuration largest;
  for (const auto& parameter : parameters)
    largest[parameter.name] = *std::max_element(parameter.values.begin(), parameter.values.end());
  Extents extents;
  for (const auto& field : specification.items_at("ProblemSize")) {
    if (axes_.size() == 3) field.reject("there are at most three axes");
    extents.push_back(axes_.emplace_back(field, parameters).whole(1, {}, largest));
  }
  extents.resize(3, 1);
  own_ = {extents[0], extents[1], extents[2]};
  if (is_given()) specification.at("ProblemSize").within([&] { check_size(own_); });
}

std::set<std::string> ProblemSize::tuned_names() const {
  std::set<std::string> names;
  for (const auto& axis : axes_) names.insert(axis.tuned_names().begin(), axis.tuned_names().end());
  return names;
}

Extents ProblemSize::extents(const Size& size) const {
  Extents extents{size.width, size.height, size.depth};
  extents.resize(axes_.size());
  return extents;
}

Extents ProblemSize::extents(const Size& size, const Configuration& configuration) const {
  auto result = extents(size);
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    if (!axes_[i].tuned_names().empty()) result[i] = axes_[i].whole(1, {}, configuration);
  }
  return result;
}

}  // namespace stenciltune::core
