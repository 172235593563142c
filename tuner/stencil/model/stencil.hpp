#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include <span>
#include "base/element.hpp"
#include "base/size.hpp"
#include "expr/value.hpp"
#include "stencil/model/graph.hpp"
#include "stencil/model/image_spec.hpp"

namespace stenciltune::core {

inline constexpr int max_images = 64;  ///< Inputs, and likewise tables, outputs and reductions.
inline constexpr int max_stages = 256;
inline constexpr int max_offset = 1024;
inline constexpr int max_wide_windows = 256;  ///< An axis of a separable one counts as one.
inline constexpr std::size_t max_argument_values = 2100;  ///< Over all arguments.

/// A scalar or array that is given at launch.
struct Argument {
  std::string name;
  ElementType type;
  std::vector<int> shape;      ///< Empty for a scalar.
  std::vector<double> values;  ///< In row-major order, already rounded to `type`.
  std::optional<std::array<double, 2>> range;

  /// Refuses a number that the type or the range does not allow; else rounds it to the type.
  double checked(double value) const;
  /// Takes a number or nested list of this argument's shape.
  void assign(const Value& value);
  /// The type that a kernel gets it in.
  ElementType passed_type(ElementType compute_type) const;
};

/// An image inside a stencil. Its type is the one stated, or else one that holds it as computed.
struct Stage {
  ImageSpec image;
  Graph graph;
};

/// What a config's `Stencil` section describes. A read names an input, or past those a stage.
struct Stencil {
  std::vector<ImageSpec> inputs;   ///< And then the tables.
  std::vector<Stage> stages;       ///< Each after those that it reads.
  std::vector<ImageSpec> outputs;  ///< And then the reductions.
  std::vector<Argument> arguments;
  Graph graph;  ///< Of the outputs.
  ElementType compute_type = ElementType::float32;
  int dimensions = 2;
  int channels = 1;
  std::array<bool, 3> is_interior = {};
  /// On those axes, a cell is computed only if this box around it is inside the image.
  Box margin;
  int steps = 1;
  std::vector<Size> sizes;
  bool lists_stages = false;  ///< Even if no output needs them, and they are dropped.

  int first_step = 0;
  std::vector<std::vector<double>> constant_lists = {};  ///< Those that the data indexes.
  /// The same stencil with its wide windows written out, if it has any and that is within limits.
  std::shared_ptr<const Stencil> unrolled = {};

  // Only once it is lowered.
  int planes = 1;                         ///< Channels that are computed one after another.
  Scale grid = {};                        ///< Of a kernel's cells.
  std::vector<ImageSpec> looked_up = {};  ///< What a kernel reads with no window.
  Graph term = {};                        ///< Of its wide window, if it has one.

  /// In one run on a part of a grid: a reduction's array has a `PartialTotal` for each step.
  bool has_partial_totals = false;

  bool has_feeds() const;
  int reduction_count() const;
  /// The graph's results for an output.
  std::span<const NodeId> results_of(std::size_t output) const;
  /// The cells of a kernel's grid, in a job of this size.
  Size grid_size(const Size& job) const { return to_size(host::scaled(extent_of(job), grid)); }
  bool has_margin() const { return is_interior[0] || is_interior[1] || is_interior[2]; }
  /// The inputs, the stages and then the outputs.
  const ImageSpec& image(std::size_t index) const;
  /// What a launch is given: the inputs, and then the outputs.
  const ImageSpec& image_in_slot(std::size_t slot) const {
    return slot < inputs.size() ? inputs[slot] : outputs[slot - inputs.size()];
  }
  int readable_images() const { return static_cast<int>(inputs.size() + stages.size()); }
  int kernel_images() const {
    return static_cast<int>(inputs.size() + outputs.size() + looked_up.size());
  }
  /// Of its graphs together.
  std::int64_t node_count() const;
  /// All of it but its images and graphs.
  Stencil shell() const;
  /// The axis that threads walk along: y, or z in 3D.
  std::size_t along_axis() const { return dimensions - 1; }
  std::size_t across_axis() const { return dimensions == 3 ? 1 : 2; }
};

/// The node for an element of argument `index`.
Node element_of(const Stencil& stencil, int index, int element);

/// For each input and stage, the box around what an output's cell depends on, through the stages.
std::vector<std::optional<Box>> needed_cells(const Stencil& stencil);
/// The box around all of those.
Box footprint_of(const Stencil& stencil);

/// An input or an output. Refuses another name, with a suggestion.
const ImageSpec& image_named(const Stencil& stencil, const std::string& name);

/// The size of the job whose inputs, and then outputs, have these stored sizes. Empty if none of
/// those given has an axis at a scale of 1 or more.
std::optional<Size> job_size_from(const Stencil& stencil, std::span<const Size> sizes);

/// Refuses a count of steps, or a value of `step` in the last, that is past the limit.
void check_steps(int count, int first);

/// The largest width, height and depth of a job, under which each of its images is within limits.
Size largest_size(const Stencil& stencil);
/// Refuses a size past that.
void check_size(const Stencil& stencil, const Size& size);

/// Drops the stages that no output depends on.
void drop_unused_stages(Stencil& stencil);

/// A hash of all that decides which kernels are right and fast: not names, argument values,
/// steps or sizes. Stored results are keyed by it, so it must never change for a given stencil.
std::string identity_of(const Stencil& stencil);

}  // namespace stenciltune::core
