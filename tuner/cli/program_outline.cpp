#include "cli/program_outline.hpp"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "base/text.hpp"
#include "cli/output.hpp"
#include "stencil/schedule/cost_model.hpp"
#include "stencil/schedule/parameters.hpp"
#include "stencil/stencil_problem.hpp"

namespace stenciltune::cli {

using namespace core;

namespace {

const Stencil* program_of(const Subject& subject) {
  const auto* problem = subject.stencil();
  return problem != nullptr && !problem->stencil().stages.empty() ? &problem->stencil() : nullptr;
}

Json image_json(const Stencil& stencil, const ImageSpec& image, const Graph& graph) {
  auto reads = Json::array();
  for (const auto& [source, box] : boxes_by_image(graph)) {
    const auto span = [&box = box](std::size_t axis) { return box.high[axis] - box.low[axis] + 1; };
    reads.push_back({{"image", stencil.image(source).name},
                     {"window", to_string(Size{span(0), span(1), span(2)})},
                     {"corner", box.low}});
  }
  return {{"name", image.name}, {"type", to_string(image.type)}, {"reads", reads}};
}

/// In any unit.
std::vector<double> kernel_times(const Subject& subject, const Evidence& evidence) {
  if (!evidence.kernel_ms.empty()) return evidence.kernel_ms;
  std::vector<double> times;
  times.reserve(evidence.schedule.size());
  for (const auto& kernel : evidence.schedule)
    times.push_back(estimated_time(kernel, subject.gpu, subject.job));
  return times;
}

}  // namespace

Json graph_json(const Subject& subject) {
  auto images = Json::array();
  const auto* stencil = program_of(subject);
  if (stencil == nullptr) return images;
  for (const auto& [image, graph] : stencil->stages)
    images.push_back(image_json(*stencil, image, graph));
  for (std::size_t i = 0; i < stencil->outputs.size(); ++i) {
    const auto results = stencil->results_of(i);
    images.push_back(image_json(*stencil, stencil->outputs[i],
                                stencil->graph.part_for({results.begin(), results.end()})));
  }
  return images;
}

std::string graph_table(const Subject& subject) {
  std::vector<Row> rows{{"image", "type", "reads"}};
  for (const auto& image : graph_json(subject)) {
    std::vector<std::string> reads;
    for (const auto& read : image["reads"]) {
      const std::string name = read["image"];
      const std::string window = read["window"];
      const auto corner = read["corner"].get<std::vector<int>>();
      if (window != "1x1") {
        reads.push_back(fmt::format("{} {}", name, window));
      } else if (corner == std::vector{0, 0, 0}) {
        reads.push_back(name);
      } else {
        const auto end = corner.end() - (corner[2] == 0 ? 1 : 0);
        reads.push_back(fmt::format("{}({})", name, fmt::join(corner.begin(), end, ", ")));
      }
    }
    rows.push_back({image["name"], image["type"], join(reads, ", ")});
  }
  return rows.size() == 1 ? "" : "\n" + format_table(rows);
}

Json cut_json(const Subject& subject, const Evidence& evidence) {
  auto kernels = Json::array();
  if (program_of(subject) == nullptr) return kernels;
  const auto times = kernel_times(subject, evidence);
  const double total = std::accumulate(times.begin(), times.end(), 0.0);
  for (const auto& [group, policy] : evidence.schedule) {
    auto stores = Json::array();
    for (const auto& output : group->stencil.outputs) {
      if (std::count(stores.begin(), stores.end(), output.name) == 0) stores.push_back(output.name);
    }
    kernels.push_back({{"computes", group->names},
                       {"stores", stores},
                       {"configuration", configuration_to_json(to_configuration(policy, true))},
                       {"time_share", times[kernels.size()] / total},
                       {"basis", evidence.kernel_ms.empty() ? "computed" : "measured"}});
  }
  return kernels;
}

std::string cut_table(const Subject& subject, const Evidence& evidence) {
  std::vector<Row> rows{{"group", "time", "computes", "stores"}};
  const bool is_estimate = evidence.schedule.size() > 1 && evidence.kernel_ms.empty();
  for (const auto& kernel : cut_json(subject, evidence)) {
    rows.push_back({std::to_string(rows.size()),
                    fmt::format("{}{:.0f}%", is_estimate ? "about " : "",
                                100 * kernel["time_share"].get<double>()),
                    join(kernel["computes"].get<std::vector<std::string>>(), ", "),
                    join(kernel["stores"].get<std::vector<std::string>>(), ", ")});
  }
  return rows.size() == 1 ? "" : format_table(rows);
}

}  // namespace stenciltune::cli
