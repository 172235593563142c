#include "runtime/emit.hpp"

#include <fmt/ranges.h>
#include <algorithm>

#include <cmath>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "runtime/function_name.hpp"
#include "stencil/codegen/kernel_source.hpp"
#include "stencil/codegen/template_text.hpp"
#include "stencil/model/allowed_values.hpp"
#include "stencil/schedule/fitting.hpp"
#include "stencil/schedule/launch_plan.hpp"

namespace stenciltune::core {
namespace {

std::string c_type(ElementType type) {
  if (is_real(type) && size_of(type) == 2) return "void";
  if (type == ElementType::boolean) return "bool";
  return to_string(type) + (is_real(type) ? "" : "_t");
}

std::string shape_text(const host::ImageShape& shape) {
  return fmt::format("{{{}, {}, {}, {{{}}}, {{{}}}}}", shape.element_bytes, shape.channels,
                     shape.is_planar, fmt::join(shape.scale, ", "), fmt::join(shape.axes, ", "));
}

template <class Items, class Print>
std::string list_text(const Items& items, const char* separator, const Print& print) {
  std::vector<std::string> texts(items.size());
  std::transform(items.begin(), items.end(), texts.begin(), print);
  return "{" + join(texts, separator) + "}";
}

std::string kernel_plan_text(const host::KernelPlan& kernel) {
  const auto images = list_text(kernel.images, ",\n         ", [](const ImageRef& image) {
    constexpr std::array set_names{"inputs", "outputs", "scratch", "stages", "tallies"};
    constexpr std::array passes{"always", "in_last_pass", "at_both_ends", "never"};
    return fmt::format("{{ImageSet::{}, {}, {}, {}, Stored::{}}}",
                       set_names[static_cast<int>(image.set)], image.index, shape_text(image.shape),
                       image.plane, passes[static_cast<int>(image.stored)]);
  });
  return fmt::format("{{{{{}}}, {}, {{{}}}, {{{}, {}, {}}}, {}, {}, {}, {}, {}, {},\n        {}}}",
                     fmt::join(kernel.block, ", "), kernel.shared_bytes,
                     fmt::join(kernel.scale, ", "), kernel.cells.column, kernel.cells.across,
                     kernel.cells.along, kernel.strip_length, kernel.extra_runs, kernel.extra_rows,
                     kernel.owning_lanes, kernel.owned_rows, kernel.starts_early, images);
}

std::string output_plan_text(const host::OutputPlan& output) {
  return fmt::format("{{{}, {}, {{{}}}}}", output.feeds, output.copies,
                     fmt::join(output.spares, ", "));
}

/// The templates, each distinct kernel in a namespace of its own, and the plan that runs them.
class Code {
 public:
  Code(const Pipeline& pipeline, const Schedule& schedule, int alignment) {
    std::vector<std::string> kernels;
    for (const auto& kernel : schedule) kernels.push_back(add(kernel_text(kernel)));
    templates_.add("host/emitted_launcher.hpp");
    const auto plan = launch_plan(pipeline, schedule);
    if (std::ranges::any_of(plan.kernels, &host::KernelPlan::starts_early))
      macros_ = fmt::format("#define {}\n\n", early_start_macro);
    const auto& stencil = pipeline.stencil();
    const auto shapes = [](const std::vector<ImageSpec>& images) {
      return list_text(images, ", ",
                       [](const ImageSpec& image) { return shape_text(image.shape()); });
    };
    own_ +=
        fmt::format(R"(namespace stenciltune::host {{

const Emitted& emitted() {{
  static const Emitted all{{
      {{{}, {}, {}, {}, {}, {}, {},
      {}}},
      {{{}}},
      {},
      {},
      {{{}}}, {}, {}}};
  return all;
}}

}}  // namespace stenciltune::host
)",
                    plan.dimensions, plan.channels, plan.planes, plan.fused_steps, plan.reductions,
                    list_text(plan.outputs, ", ", output_plan_text),
                    list_text(plan.stage_images, ", ", shape_text),
                    list_text(plan.kernels, ",\n       ", kernel_plan_text),
                    join(kernels, ",\n       "), shapes(stencil.inputs), shapes(stencil.outputs),
                    fmt::join(extent_of(largest_size(stencil)), ", "), alignment, max_steps);
  }

  std::string includes() const {
    return fmt::to_string(fmt::join(templates_.system_includes(), "\n"));
  }
  std::string text() const { return macros_ + templates_.text() + own_; }
  /// These functions are written with plain products, which nvcc would fuse with sums.
  bool needs_unfused_products() const {
    return std::ranges::any_of(
        std::array{"exp", "log", "sin", "cos", "tanh", "atan2"}, [&](const char* name) {
          return own_.find(fmt::format("real_{}(", name)) != std::string::npos;
        });
  }

 private:
  /// Returns the kernel's address, as text.
  std::string add(const KernelText& kernel) {
    const auto [entry, is_new] = numbers_.emplace(kernel.body, numbers_.size() + 1);
    if (is_new) {
      templates_.add(kernel.header);
      own_ += fmt::format("namespace stenciltune::kernel::group{} {{\n\n{}\n}}\n\n", entry->second,
                          kernel.body);
    }
    return fmt::format("reinterpret_cast<const void*>(kernel::group{}::stencil_kernel)",
                       entry->second);
  }

  std::string macros_;
  JoinedTemplates templates_;
  std::map<std::string, std::size_t> numbers_;
  std::string own_;
};

std::string literal(double value) {
  if (std::isfinite(value)) return fmt::format("{:#.17g}", value);
  return std::isnan(value) ? "NAN" : (value < 0 ? "-INFINITY" : "INFINITY");
}

/// Statements that put an argument's values, or else its defaults, into `arguments`.
std::string argument_text(const Argument& argument, std::size_t index, ElementType compute_type) {
  std::vector<std::string> defaults(argument.values.size());
  std::transform(argument.values.begin(), argument.values.end(), defaults.begin(), literal);
  std::string check;
  if (const auto allowed = allowed_values(argument)) {
    check = fmt::format("    if (!(value >= {} && value <= {})) return cudaErrorInvalidValue;\n",
                        literal(allowed->front()), literal(allowed->back()));
  }
  return fmt::format(R"(  for (int i = 0; i < {0}; ++i) {{
    static const double defaults[] = {{{1}}};
    const double value = arg_{2} != nullptr ? arg_{2}[i] : defaults[i];
{3}    arguments.a{4}[i] = static_cast<{5}>(value);
  }}
)",
                     defaults.size(), join(defaults, ", "), argument.name, check, index,
                     c_type(argument.passed_type(compute_type)));
}

bool takes_stage_memory(const Stencil& stencil) {
  // Windows that are within the limits when unrolled keep the first release's signature.
  return stencil.lists_stages || stencil.reduction_count() > 0 ||
         (!stencil.stages.empty() && !stencil.unrolled);
}

bool uses_step(const Stencil& stencil) {
  const auto has_step = [](const Graph& graph) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      if (graph[id].is(Coordinate::step)) return true;
    }
    return false;
  };
  return has_step(stencil.graph) || std::ranges::any_of(stencil.stages, has_step, &Stage::graph);
}

/// What stands beside an image's pointer.
std::string pitch_name(const ImageSpec& image) {
  return image.is_reduction() ? "0" : (image.is_table() ? "length_" : "pitch_") + image.name;
}

/// The prefixes keep a user's names apart from C++'s and from each other.
std::string signature(const Stencil& stencil, const std::string& function, bool takes_first_step) {
  std::vector<std::string> lines;
  lines.reserve(stencil.inputs.size());
  for (const auto& input : stencil.inputs)
    lines.push_back(fmt::format("const {}* in_{}, size_t {}", c_type(input.type), input.name,
                                pitch_name(input)));
  for (const auto& output : stencil.outputs) {
    const auto type = c_type(output.type);
    lines.push_back(fmt::format("{}* out_{}", type, output.name));
    if (!output.is_reduction()) lines.back() += ", size_t " + pitch_name(output);
    if (output.feeds) lines.back() += fmt::format(", {}* scratch_{}", type, output.name);
  }
  for (const auto& argument : stencil.arguments) {
    const auto type = c_type(argument.type);
    lines.push_back(fmt::format("const {} arg_{}[{}]", type == "void" ? "float" : type,
                                argument.name, argument.values.size()));
  }
  if (takes_stage_memory(stencil)) lines.emplace_back("void* stage_memory");
  lines.push_back(fmt::format("int width, int height, int depth, {}{}cudaStream_t stream",
                              stencil.has_feeds() ? "int steps, " : "",
                              takes_first_step ? "int first_step, " : ""));
  return fmt::format("extern \"C\" cudaError_t {}{}(\n    {})", function,
                     takes_first_step ? "_from_step" : "", join(lines, ",\n    "));
}

std::string launcher_text(const Stencil& stencil, const std::string& function,
                          bool takes_first_step) {
  const auto rows = [](const char* prefix, const auto& images) {
    return list_text(images, ", ", [&](const ImageSpec& image) {
      return fmt::format("{{{}_{}, {}}}", prefix, image.name, pitch_name(image));
    });
  };
  const auto scratch = list_text(stencil.outputs, ", ", [](const ImageSpec& output) {
    return output.feeds ? "scratch_" + output.name : "nullptr";
  });
  std::string arguments;
  for (std::size_t i = 0; i < stencil.arguments.size(); ++i)
    arguments += argument_text(stencil.arguments[i], i, stencil.compute_type);
  return fmt::format(R"({} {{
  namespace h = stenciltune::host;
  stenciltune::kernel::group1::KernelArguments arguments{{}};
{}  const h::Job job{{{}, {}, {}, {}, {{width, height, depth}}, {{{}, {}}}}};
  return h::launch_job(h::emitted(), job, arguments, stream);
}}
)",
                     signature(stencil, function, takes_first_step), arguments,
                     rows("in", stencil.inputs), rows("out", stencil.outputs), scratch,
                     takes_stage_memory(stencil) ? "stage_memory" : "nullptr",
                     stencil.has_feeds() ? "steps" : "1",
                     takes_first_step ? "first_step" : std::to_string(stencil.first_step));
}

std::string stage_bytes_text(const std::string& function) {
  return fmt::format(R"(
// What `stage_memory` must hold, which may be 0. If it is null, the stream's allocator lends that.
extern "C" size_t {}_stage_bytes(int width, int height, int depth) {{
  const auto& plan = stenciltune::host::emitted().plan;
  return working_bytes(plan, {{width, height, depth}}, plan.fused_steps);
}}
)",
                     function);
}

}  // namespace

std::string emit_source(const StencilProblem& problem, const Configuration& configuration,
                        const Job& job, const std::string& function) {
  check_function_name(function);
  const auto& stencil = problem.stencil();
  const auto schedule = problem.schedule(configuration, job);
  const int alignment = least_alignment(problem.pipeline(), schedule);
  const Code code(problem.pipeline(), schedule, alignment);
  auto launchers = launcher_text(stencil, function, false);
  if (uses_step(stencil)) launchers += "\n" + launcher_text(stencil, function, true);
  return fmt::format(
      R"(// Written by `stenciltune emit`, for {size} with {channels} channel(s). It is right at any size.
// Compile it with `nvcc -std=c++17{flag}`, and without --use_fast_math, which changes results.
// {configuration}
{includes}
#include <cmath>
#include <stdint.h>

// Images are in GPU memory and must not overlap. Each row starts on a multiple of {alignment} byte(s).
// Pitches are in bytes, and planes and planar channels follow with no further gap. A `scratch_`
// image is laid out as its output is, and may be null for one step. An `arg_` is in host memory;
// null gives its default.
{signature};

// A stencil uses only some of the templates' code.
#pragma nv_diag_suppress 111, 128, 177, 186, 550

namespace {{

{code}
}}  // namespace

{launchers}{stage_bytes})",
      fmt::arg("size", to_string(job.size)), fmt::arg("channels", stencil.channels),
      fmt::arg("flag", code.needs_unfused_products() ? " --fmad=false" : ""),
      fmt::arg("configuration", to_string(to_configuration(problem.pipeline(), schedule, job))),
      fmt::arg("alignment", alignment), fmt::arg("includes", code.includes()),
      fmt::arg("signature", signature(stencil, function, false)), fmt::arg("code", code.text()),
      fmt::arg("launchers", launchers),
      fmt::arg("stage_bytes", takes_stage_memory(stencil) ? stage_bytes_text(function) : ""));
}

}  // namespace stenciltune::core
