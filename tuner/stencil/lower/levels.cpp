#include "stencil/lower/levels.hpp"

#include <algorithm>
#include <numeric>

#include <limits>
#include <set>
#include "stencil/lower/splice.hpp"
#include "stencil/model/window_stages.hpp"

namespace stenciltune::core {
namespace {

/// Where a stage is computed.
struct Placement {
  int depth = 0;  ///< In levels before the last.
  int least_reader_depth = std::numeric_limits<int>::max();

  bool is_read_later() const { return least_reader_depth < depth; }
};

std::set<Scale> scales_of_outputs(const Stencil& program) {
  std::set<Scale> scales;
  for (const auto& output : program.outputs) scales.insert(output.scale);
  return scales;
}

Graph outputs_of_scale(const Stencil& program, const Scale& scale) {
  std::vector<NodeId> results;
  for (std::size_t i = 0; i < program.outputs.size(); ++i) {
    const auto own = program.results_of(i);
    if (program.outputs[i].scale == scale) results.insert(results.end(), own.begin(), own.end());
  }
  return program.graph.part_for(results);
}

/// Where channels are columns, another one is another cell.
bool reads_other_channels(const Stencil& program, const Graph& reader, int image) {
  return program.image(image).channels > 1 && box_of(reader, [&](const Node& read) {
           return read.integer == image && read.channel != own_channel;
         });
}

std::vector<Placement> place_stages(const Stencil& program) {
  std::vector<Placement> placements(program.stages.size());
  const auto place_before = [&](const Graph& reader, const Scale& scale, int depth) {
    for (const auto& [image, box] : boxes_by_image(reader)) {
      const auto stage = image - std::ssize(program.inputs);
      if (stage < 0) continue;
      const bool can_share_level = box.is_origin() &&
                                   !reads_other_channels(program, reader, image) &&
                                   program.stages[stage].image.scale == scale &&
                                   converts_in_graph(program.stages[stage], program.compute_type);
      auto& placement = placements[stage];
      placement.depth = std::max(placement.depth, depth + (can_share_level ? 0 : 1));
      placement.least_reader_depth = std::min(placement.least_reader_depth, depth);
    }
  };
  for (const auto& scale : scales_of_outputs(program))
    place_before(outputs_of_scale(program, scale), scale, 0);
  // A kernel has one wide window at most, and then no reduction. Nor has it much other code, which
  // it would unroll for each of a thread's cells.
  const auto is_bulky = [&](const Graph& graph) {
    return bulk_of(graph, program.compute_type) > 120;
  };
  std::set<int> windows;
  std::set<int> closed;
  if (program.reduction_count() > 0 || is_bulky(program.graph)) closed.insert(0);
  for (auto index = program.stages.size(); index-- > 0;) {
    const auto& stage = program.stages[index];
    int& depth = placements[index].depth;
    if (window_of(stage) != nullptr) {
      while (!closed.insert(depth).second) ++depth;
      windows.insert(depth);
    } else if (is_bulky(stage.graph)) {
      while (windows.contains(depth)) ++depth;
      closed.insert(depth);
    }
    place_before(stage.graph, stage.image.scale, depth);
  }
  return placements;
}

class LevelBuilder {
 public:
  explicit LevelBuilder(const Stencil& program)
      : program_(program), level_{program.shell(), {}, {}, {}} {}

  void add_stage(std::size_t index, bool is_read_later) {
    const auto& stage = program_.stages[index];
    const auto image = static_cast<int>(program_.inputs.size() + index);
    const auto value = add(stage.graph).front();
    if (converts_in_graph(stage, program_.compute_type))
      computed_[image] = converted(level_.stencil.graph, value, stage.image.type);
    if (is_read_later) {
      add_output(image);
      level_.stencil.graph.results.push_back(value);
    }
    level_.names.push_back(stage.image.name);
  }

  void add_outputs(const Scale& scale) {
    for (const auto value : add(outputs_of_scale(program_, scale)))
      level_.stencil.graph.results.push_back(value);
    for (int i = 0; i < std::ssize(program_.outputs); ++i) {
      if (program_.outputs[i].scale != scale) continue;
      auto& output = add_output(program_.readable_images() + i);
      if (output.feeds) output.feeds = input_for(*output.feeds);
      level_.names.push_back(output.name);
    }
    level_.stencil.is_interior = program_.is_interior;
    level_.stencil.margin = program_.margin;
  }

  Level finish() {
    level_.stencil.graph = level_.stencil.graph.pruned();
    return std::move(level_);
  }

 private:
  int input_for(int image) {
    auto& sources = level_.sources;
    const auto index = std::find(sources.begin(), sources.end(), image) - sources.begin();
    if (index == std::ssize(sources)) {
      sources.push_back(image);
      level_.stencil.inputs.push_back(program_.image(image));
    }
    return static_cast<int>(index);
  }

  std::vector<NodeId> add(const Graph& graph) {
    return splice(level_.stencil.graph, graph, [&](Node read) {
      const auto image = static_cast<int>(read.integer);
      if (const auto found = computed_.find(image); found != computed_.end()) return found->second;
      read.integer = input_for(image);
      return level_.stencil.graph.insert(std::move(read));
    });
  }

  ImageSpec& add_output(int image) {
    level_.results.push_back(image);
    return level_.stencil.outputs.emplace_back(program_.image(image));
  }

  const Stencil& program_;
  Level level_;
  std::map<int, NodeId> computed_;  ///< What this level's own stages read as.
};

Level as_level(const Stencil& stencil) {
  Level level{stencil,
              std::vector<int>(stencil.inputs.size()),
              std::vector<int>(stencil.outputs.size()),
              {}};
  std::iota(level.sources.begin(), level.sources.end(), 0);
  std::iota(level.results.begin(), level.results.end(), stencil.readable_images());
  for (const auto& output : stencil.outputs) level.names.push_back(output.name);
  return level;
}

}  // namespace

std::vector<Level> split_into_levels(const Stencil& program) {
  if (program.stages.empty() && scales_of_outputs(program).size() == 1) return {as_level(program)};
  const auto placements = place_stages(program);
  int deepest = 0;
  for (const auto& placement : placements) deepest = std::max(deepest, placement.depth);
  std::vector<Level> levels;
  for (int depth = deepest; depth >= 0; --depth) {
    auto scales = depth == 0 ? scales_of_outputs(program) : std::set<Scale>{};
    for (std::size_t stage = 0; stage < placements.size(); ++stage) {
      if (placements[stage].depth == depth) scales.insert(program.stages[stage].image.scale);
    }
    while (!scales.empty()) {
      // That of the level before comes first, so that they can fuse.
      const auto same =
          levels.empty() ? scales.end() : scales.find(levels.back().stencil.outputs[0].scale);
      const auto scale = scales.extract(same != scales.end() ? same : scales.begin()).value();
      LevelBuilder builder(program);
      for (std::size_t stage = 0; stage < placements.size(); ++stage) {
        if (placements[stage].depth == depth && program.stages[stage].image.scale == scale)
          builder.add_stage(stage, placements[stage].is_read_later());
      }
      if (depth == 0) builder.add_outputs(scale);
      levels.push_back(builder.finish());
    }
  }
  return levels;
}

}  // namespace stenciltune::core
