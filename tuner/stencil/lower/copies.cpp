#include "stencil/lower/copies.hpp"

#include <algorithm>

namespace stenciltune::core {
namespace {

/// Whether a value is the same after it has been read and stored.
bool survives_a_copy(ElementType type, ElementType compute_type) {
  return type != ElementType::boolean && (!is_real(type) || size_of(type) <= size_of(compute_type));
}

/// The input or stage that an output has the bytes of, or -1.
int copied_image(const Stencil& program, std::size_t index) {
  const auto& output = program.outputs[index];
  const auto results = program.results_of(index);
  const auto& first = program.graph[results[0]];
  if (output.is_reduction() || first.op != Op::read) return -1;
  for (int channel = 0; channel < output.channels; ++channel) {
    const auto& node = program.graph[results[channel % results.size()]];
    if (node.op != Op::read || node.integer != first.integer || node.offset != Offset{} ||
        (node.channel != own_channel && node.channel != channel))
      return -1;
  }
  const auto& source = program.image(first.integer);
  const bool is_alike = source.type == output.type && source.channels == output.channels &&
                        source.shape().is_planar == output.shape().is_planar &&
                        source.scale == output.scale && source.has_all_axes();
  return is_alike && survives_a_copy(output.type, program.compute_type)
             ? static_cast<int>(first.integer)
             : -1;
}

/// In its margin an output does not copy, but keeps the values of the input that it feeds.
bool may_read_margin(const Stencil& program, const std::optional<Box>& cells) {
  for (std::size_t axis = 0; cells && axis < 3; ++axis) {
    if (program.is_interior[axis] && (cells->low[axis] != 0 || cells->high[axis] != 0)) return true;
  }
  return false;
}

}  // namespace

std::vector<int> inputs_handed_on(const Stencil& program) {
  const auto needed = needed_cells(program);
  std::vector<int> handed_on(program.outputs.size(), -1);
  std::vector<int> taken_from(program.inputs.size(), -1);
  for (std::size_t i = 0; i < handed_on.size(); ++i) {
    const int source = copied_image(program, i);
    const auto fed = program.outputs[i].feeds;
    if (!fed || source < 0 || source >= std::ssize(program.inputs) ||
        may_read_margin(program, needed[*fed]))
      continue;
    int origin = source;
    while (taken_from[origin] >= 0) origin = taken_from[origin];
    // Of outputs that copy each other in a ring, one is stored.
    if (origin != *fed) handed_on[i] = taken_from[*fed] = source;
  }
  return handed_on;
}

std::vector<int> stages_kept_in_outputs(const Stencil& program) {
  std::vector<int> stages(program.outputs.size(), -1);
  for (std::size_t i = 0; i < stages.size() && !program.has_margin(); ++i) {
    const int source = copied_image(program, i);
    if (source >= std::ssize(program.inputs) && std::ranges::count(stages, source) == 0)
      stages[i] = source;
  }
  return stages;
}

}  // namespace stenciltune::core
