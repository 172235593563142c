#include "space/sampler.hpp"

namespace stenciltune::core {

Sampler::Sampler(const Space& space) : space_(space) {
  for (auto& part : Part::independent_parts(space)) sources_.push_back({std::move(part)});
}

std::optional<Point> Sampler::sample(Random& random) {
  Point point(space_.parameters.size());
  if (point.empty()) has_failed_ = !space_.contains(point);
  for (auto& source : sources_) has_failed_ = has_failed_ || !fill(source, point, random);
  return has_failed_ ? std::nullopt : std::optional(point);
}

bool Sampler::fill(Source& source, Point& point, Random& random) {
  constexpr int max_attempts = 50'000;
  constexpr double max_listed = 1e6;
  const auto& part = source.part;
  if (source.method == Method::pick_from_list) {
    ++attempts_;
    if (!source.list.empty()) part.copy_values(source.list[random() % source.list.size()], point);
    return !source.list.empty();
  }
  const bool draws = source.method == Method::draw;
  for (int attempt = 0; attempt < max_attempts; ++attempt) {
    ++attempts_;
    if (draws ? part.draw(point, random) : part.descend(point, random).valid > 0) return true;
  }
  if (!draws) return false;

  const auto estimate = part.estimate(point, random);
  const bool can_list = estimate.steps <= max_walk_steps && estimate.valid <= max_listed;
  source.method = can_list ? Method::pick_from_list : Method::descend;
  if (can_list) {
    part.walk(point, [&](const Point& valid) {
      source.list.push_back(valid);
      return true;
    });
  }
  return fill(source, point, random);
}

}  // namespace stenciltune::core
