#include "explain/subject.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "stencil/schedule/parameters.hpp"
#include "stencil/stencil_problem.hpp"

namespace stenciltune::core {

const StencilProblem* Subject::stencil() const {
  return dynamic_cast<const StencilProblem*>(&problem);
}

Configuration Subject::with_user_settings(const Configuration& winner,
                                          const Configuration& settings) const {
  if (settings.empty()) return winner;
  if (stencil() == nullptr || !settings.contains("tile_size_x"))
    return problem.with_settings(winner, settings, gpu, job);
  auto base = to_wishes(winner).base;
  base.tile_stride_x = 0;  // A tile is of adjacent pixels, unless the user says otherwise.
  if (settings.contains("load_bytes") && settings.contains("store_bytes")) {
    base = {.realign = base.realign,
            .share_partials = base.share_partials,
            .pack_lanes = base.pack_lanes,
            .fused_levels = base.fused_levels,
            .inline_stages = base.inline_stages,
            .whole_windows = base.whole_windows};
  }
  return problem.with_settings(to_configuration(base, true), settings, gpu, job);
}

Configuration Subject::varied(const Configuration& base, const Configuration& settings,
                              const Configuration& changes) const {
  auto both = changes;
  both.insert(settings.begin(), settings.end());
  try {
    return problem.with_settings(base, both, gpu, job);
  } catch (const Error&) {
    both = changes;
  }
  auto nearest = problem.with_settings(base, both, gpu, job);
  for (const auto& setting : settings) {
    if (!both.insert(setting).second) continue;
    try {
      nearest = problem.with_settings(base, both, gpu, job);
    } catch (const Error&) {
      both.erase(setting.first);
    }
  }
  return nearest;
}

std::vector<ParameterValue> Subject::values_of(const std::string& parameter) const {
  std::vector<std::string> names;
  const auto name = stencil() != nullptr ? split_parameter_name(parameter).second : parameter;
  for (auto& known : problem.space(gpu, job).parameters) {
    if (known.name == name) return std::move(known.values);
    names.push_back(known.name);
  }
  refuse("unknown parameter {}{}", quote(parameter), suggest(parameter, names));
}

Configuration differences(const Configuration& from, const Configuration& to) {
  auto changed = to;
  std::erase_if(changed, [&](const auto& setting) {
    const auto before = from.find(setting.first);
    return before != from.end() && before->second == setting.second;
  });
  return changed;
}

}  // namespace stenciltune::core
