#include "stencil/gradient/adjoint.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "stencil/gradient/sweep.hpp"
#include "stencil/gradient/transpose.hpp"
#include "stencil/gradient/windows.hpp"
#include "stencil/model/window_stages.hpp"

namespace stenciltune::core {
namespace {

/// Each takes registers of its own in a kernel.
constexpr int most_sums_a_program = 32;
/// Of a wide window that is no filter. Each takes a stage.
constexpr int most_separate_cells = 64;

using Seeds = std::vector<std::pair<NodeId, Derivative>>;
/// Of a result and a channel, or `own_channel`: the derivative by it.
using Seed = std::function<Derivative(NodeId, int)>;

enum class Towards { all, images, arguments };

bool lists(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::count(names, name) > 0;
}

void check_request(const Stencil& stencil, const AdjointRequest& request) {
  std::vector<std::string> names;
  const auto check_type = [&](const std::string& name, ElementType type) {
    if (lists(request.wanted, names.emplace_back(name)) && !is_real(type))
      refuse("'{}' is {}, and only floats have a gradient", name, to_string(type));
  };
  for (const auto& input : stencil.inputs) {
    check_type(input.name, input.type);
    if (input.is_table() && lists(request.wanted, input.name))
      refuse("the look-up {}[i] has no gradient by its table; make it an argument", input.name);
  }
  for (const auto& argument : stencil.arguments) check_type(argument.name, argument.type);
  for (const auto& name : request.wanted) {
    if (!lists(names, name))
      refuse("the stencil has no input or argument {}{}", quote(name), suggest(name, names));
  }
  if (request.seeded.empty()) refuse("storing as an integer has no gradient; no output is a float");
}

/// With its margin as it was.
Stencil with_outputs(const Stencil& stencil, const std::vector<std::string>& names) {
  auto part = stencil;
  part.outputs.clear();
  std::vector<NodeId> results;
  for (std::size_t i = 0; i < stencil.outputs.size(); ++i) {
    if (!lists(names, stencil.outputs[i].name)) continue;
    part.outputs.push_back(stencil.outputs[i]);
    std::ranges::copy(stencil.results_of(i), std::back_inserter(results));
  }
  part.graph = stencil.graph.part_for(results);
  drop_unused_stages(part);
  return part;
}

std::vector<ImageSpec> seed_images(const Stencil& stencil) {
  std::vector<ImageSpec> images;
  for (auto image : stencil.outputs) {
    if (image.is_reduction()) continue;
    image.name = "d_" + image.name;
    image.feeds.reset();
    // So that a linear filter's transpose most often reads it as it is.
    image.borders = borders_of_transpose(stencil.inputs[0]);
    images.push_back(std::move(image));
  }
  return images;
}

bool have_same_sides(const ImageSpec& a, const ImageSpec& b) {
  return std::ranges::equal(a.borders, b.borders, [](Sides one, Sides other) {
    return one.low == other.low && one.high == other.high;
  });
}

class AdjointMaker {
 public:
  AdjointMaker(const Stencil& stencil, const AdjointRequest& request)
      : stencil_(with_outputs(stencil, request.seeded)),
        request_(request),
        shop_(stencil_, seed_images(stencil_)) {}

  Adjoint make() {
    find_wanted_images();
    Adjoint adjoint;
    pull_back_outputs();
    if (counts_ties_) adjoint.ties = shop_.take_program();
    const auto needed = needed_cells(stencil_);
    for (auto image = stencil_.readable_images(); image-- > std::ssize(stencil_.inputs);) {
      if (needed[image]) pull_back_stage(image, *needed[image]);
    }
    if (!has_gradient_ && !jump_.empty()) {
      refuse("{} has no gradient, and no output depends on {} in another way", jump_,
             join(request_.wanted, " or "));
    }
    if (add_input_gradients()) adjoint.programs.push_back(shop_.take_program());
    add_argument_gradients(adjoint.programs);
    return adjoint;
  }

 private:
  /// The derivative by an image so far, under a channel, or under `own_channel` for each.
  using ByChannel = std::map<int, NodeId>;
  /// Results that one cell computes together, by their scale and count of channels.
  using Cells = std::map<std::pair<Scale, int>, Seeds>;

  bool is_wanted(const Node& node) const {
    if (node.op == Op::read) return wanted_images_.contains(static_cast<int>(node.integer));
    if (node.window && node.window->argument >= 0)
      return lists(request_.wanted, stencil_.arguments[node.window->argument].name);
    return (node.op == Op::argument || node.op == Op::argument_item) &&
           lists(request_.wanted, stencil_.arguments[node.integer].name);
  }

  void find_wanted_images() {
    const auto inputs = static_cast<int>(stencil_.inputs.size());
    for (int image = 0; image < inputs; ++image) {
      if (lists(request_.wanted, stencil_.inputs[image].name)) wanted_images_.insert(image);
    }
    for (int image = inputs; image < stencil_.readable_images(); ++image) {
      const auto& stage = stencil_.stages[image - inputs];
      const auto graph = shop_.algebra().graph().part_for(shop_.copied(stage.graph));
      bool depends = false;
      for (NodeId id = 0; id < graph.size(); ++id) depends = depends || is_wanted(graph[id]);
      if (!depends) continue;
      if (is_real(stage.image.type)) {
        wanted_images_.insert(shop_.index_of(image));
      } else if (jump_.empty()) {
        jump_ = fmt::format("storing '{}' as an integer", stage.image.name);
      }
    }
  }

  void add_results(Cells& cells, const ImageSpec& image, std::span<const NodeId> results,
                   const Seed& seed) {
    if (image.channels > std::ssize(results)) {
      cells[{image.scale, image.channels}].emplace_back(results[0], seed(results[0], own_channel));
      return;
    }
    for (int channel = 0; channel < image.channels; ++channel) {
      const auto result = shop_.in_channel(results[channel], channel);
      cells[{image.scale, 1}].emplace_back(result, seed(result, channel));
    }
  }

  void seed_image(Cells& cells, const ImageSpec& output, std::span<const NodeId> results,
                  int seed_input) {
    const auto is_computed = shop_.is_inside(stencil_.margin);
    add_results(cells, output, results, [&](NodeId, int channel) {
      return Derivative{shop_.read(seed_input, {}, channel), is_computed};
    });
    if (output.feeds && wanted_images_.contains(*output.feeds))
      add_to(*output.feeds, own_channel,
             algebra_.chosen(is_computed, algebra_.zero(), shop_.read(seed_input)));
  }

  void seed_reduction(Cells& cells, const ImageSpec& reduction, std::span<const NodeId> terms) {
    const auto seed = shop_.new_argument("d_" + reduction.name);
    const auto is_computed = shop_.is_inside(stencil_.margin);
    if (reduction.reduction == Reduction::sum)
      return add_results(cells, reduction, terms, [&](NodeId, int) {
        return Derivative{seed, is_computed};
      });
    const auto extreme = shop_.new_argument(reduction.name);
    ImageValue ties{algebra_.zero(), reduction.channels / reduction.result_count};
    add_results(cells, reduction, terms, [&](NodeId term, int) {
      const auto attains = algebra_.both(is_computed, algebra_.apply(Op::equal, {term, extreme}));
      ties.node = algebra_.sum(ties.node, algebra_.graph().as_real(attains));
      return Derivative{seed, attains};
    });
    shop_.add_sum("ties_of_" + reduction.name, ties);
    counts_ties_ = true;
  }

  void pull_back_outputs() {
    const auto all = shop_.copied(stencil_.graph);
    Cells cells;
    auto seed_input = static_cast<int>(stencil_.inputs.size());
    std::span<const NodeId> rest = all;
    for (const auto& output : stencil_.outputs) {
      const auto results = rest.first(output.result_count);
      rest = rest.subspan(output.result_count);
      if (output.is_reduction()) {
        seed_reduction(cells, output, results);
      } else {
        seed_image(cells, output, results, seed_input++);
      }
    }
    pull_back(cells, Towards::all);
  }

  /// Outputs use the cells in `needed` of it.
  void pull_back_stage(int image, const Box& needed) {
    const auto& stage = stencil_.stages[image - stencil_.inputs.size()];
    if (!gradients_.contains(shop_.index_of(image))) return;
    const auto values = gradient_by(shop_.index_of(image));
    auto used = stencil_.margin;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      used.low[axis] -= needed.low[axis];
      used.high[axis] -= needed.high[axis];
    }
    const auto& spec = stage.image;
    const auto seed = [&](NodeId, int channel) {
      auto value = values[0];
      if (channel != own_channel) {
        value = shop_.in_channel(values[channel % values.size()], channel);
      } else if (values.size() > 1) {
        value = shop_.read(shop_.stored(values, spec.channels, spec.scale, {}));
      }
      return Derivative{value, shop_.is_inside(used)};
    };
    const auto results = shop_.copied(stage.graph);
    if (window_of(stage) == nullptr) return pull_back(spec, results, seed, Towards::all);
    pull_back_window(spec, results[0], seed);
  }

  /// Null unless the term reads only its own cell, through the same borders in each image.
  const ImageSpec* only_source_of(NodeId term) const {
    const auto part = algebra_.graph().part_for({term});
    const ImageSpec* source = nullptr;
    for (const auto& [image, box] : boxes_by_image(part)) {
      if (source == nullptr) source = &shop_.image(image);
      if (!box.is_origin() || !have_same_sides(shop_.image(image), *source)) return nullptr;
    }
    return source;
  }

  void pull_back_window(const ImageSpec& spec, NodeId id, const Seed& seed) {
    auto& graph = algebra_.graph();
    const auto wide = graph[id];
    const auto* const source = only_source_of(wide.operands[0]);
    if (wide.window->fold != Fold::weighted || source == nullptr) {
      if (wide.window->cell_count() > most_separate_cells) {
        refuse("{} has no gradient, as it is past the limit of {}{}", title_of(*wide.window),
               most_separate_cells,
               wide.window->fold == Fold::weighted ? "; make its term a stage" : "");
      }
      return pull_back(spec, {written_out(graph, wide, stencil_)}, seed, Towards::all);
    }
    const auto term_image = *source;  // New stages move it.
    const auto own = value_of(algebra_, seed(0, own_channel));
    const auto by_term = transposed_for(filter_of(graph, wide, stencil_), term_image,
                                        {own, spec.channels, spec.scale});
    const auto term_seed = [&](NodeId, int) { return Derivative{by_term, algebra_.always()}; };
    pull_back(spec, wide.operands, term_seed, Towards::images);
    const auto wants = [&](const Argument& each) { return lists(request_.wanted, each.name); };
    if (std::ranges::any_of(stencil_.arguments, wants))
      pull_back(spec, {written_out(graph, wide, stencil_)}, seed, Towards::arguments);
  }

  void pull_back(const ImageSpec& stage, const std::vector<NodeId>& results, const Seed& seed,
                 Towards towards) {
    Cells cells;
    add_results(cells, stage, results, seed);
    pull_back(cells, towards);
  }

  void pull_back(const Cells& cells, Towards towards) {
    const auto counts = [&](const Node& node) {
      return towards != (node.op == Op::read ? Towards::arguments : Towards::images) &&
             is_wanted(node);
    };
    for (const auto& [kind, seeds] : cells) {
      const auto& [scale, channels] = kind;
      const auto sweep = sweep_back(algebra_, seeds, counts);
      if (!sweep.jump.empty()) jump_ = sweep.jump;
      for (const auto& use : sweep.filters) pass_on(use, {use.derivative, channels, scale});
      for (const auto& [element, value] : sweep.arguments) {
        auto& total = argument_terms_[element].try_emplace(kind, algebra_.zero()).first->second;
        total = algebra_.sum(total, value);
        has_gradient_ = true;
      }
    }
  }

  NodeId transposed_for(const Filter& filter, ImageSpec source, const ImageValue& derivative) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (stencil_.is_interior[axis]) source.borders[axis] = {Border::constant, Border::constant};
    }
    return transposed(shop_, filter, source, host::scaled(extent_of(request_.size), source.scale),
                      shop_.moved_to(derivative, source.scale));
  }

  void pass_on(const FilterUse& use, ImageValue derivative) {
    const auto source = shop_.image(use.image);
    if (use.channel != own_channel || source.channels == 1)
      derivative = shop_.summed_over_channels(derivative);
    add_to(use.image, use.channel, transposed_for(use.filter, source, derivative));
  }

  void add_to(int image, int channel, NodeId value) {
    if (value == algebra_.zero()) return;
    auto& total = gradients_[image].try_emplace(channel, algebra_.zero()).first->second;
    total = algebra_.sum(total, value);
    has_gradient_ = has_gradient_ || image < std::ssize(stencil_.inputs);
  }

  /// One for all channels, or one for each.
  std::vector<NodeId> gradient_by(int image) {
    auto parts = gradients_[image];
    const auto each = parts.try_emplace(own_channel, algebra_.zero()).first->second;
    parts.erase(own_channel);
    std::vector values(parts.empty() ? 1 : shop_.image(image).channels, each);
    for (const auto& [channel, value] : parts) values[channel] = algebra_.sum(each, value);
    return values;
  }

  bool add_input_gradients() {
    bool has_any = false;
    for (int image = 0; image < std::ssize(stencil_.inputs); ++image) {
      if (!wanted_images_.contains(image)) continue;
      auto output = stencil_.inputs[image];
      output.name = "d_" + output.name;
      output.axes = {true, true, true};
      shop_.add_output(output, gradient_by(image));
      has_any = true;
    }
    return has_any;
  }

  ImageValue terms_for(int argument, int element) {
    const auto& parts = argument_terms_[{argument, element}];
    ImageValue terms{algebra_.zero()};
    for (const auto& [kind, node] : parts) {
      ImageValue part{node, kind.second, kind.first};
      if (parts.size() > 1) part = shop_.summed_over_channels(part);
      terms = {algebra_.sum(terms.node, shop_.moved_to(part, {}).node), part.channels};
    }
    return terms;
  }

  void add_argument_gradients(std::vector<Stencil>& programs) {
    int sums = 0;
    for (int index = 0; index < std::ssize(stencil_.arguments); ++index) {
      const auto& argument = stencil_.arguments[index];
      if (!lists(request_.wanted, argument.name)) continue;
      for (int element = 0; element < std::ssize(argument.values); ++element) {
        shop_.add_sum(fmt::format("d_{}_{}", argument.name, element), terms_for(index, element));
        if (++sums % most_sums_a_program == 0) programs.push_back(shop_.take_program());
      }
    }
    if (sums % most_sums_a_program != 0) programs.push_back(shop_.take_program());
  }

  Stencil stencil_;
  const AdjointRequest& request_;
  Workshop shop_;
  const Algebra& algebra_ = shop_.algebra();
  std::set<int> wanted_images_;  ///< By their indices in the workshop, as are the next.
  std::map<int, ByChannel> gradients_;
  std::map<std::pair<int, int>, std::map<Cells::key_type, NodeId>> argument_terms_;
  std::string jump_;
  bool has_gradient_ = false;
  bool counts_ties_ = false;
};

}  // namespace

Adjoint adjoint_of(const Stencil& stencil, const AdjointRequest& request) {
  check_request(stencil, request);
  return AdjointMaker(stencil, request).make();
}

std::int64_t wide_extent(const Stencil& stencil) {
  std::int64_t widest = 1;
  const auto add_reads = [&](const Graph& graph) {
    for (const auto& [image, box] : boxes_by_image(graph)) {
      const int reach = std::max(-std::ranges::min(box.low), std::ranges::max(box.high));
      const int coarser = std::max(0, -stencil.image(image).scale[0]);
      widest = std::max(widest, wide_extent_for(reach) << coarser);
    }
  };
  add_reads(stencil.graph);
  for (const auto& stage : stencil.stages) add_reads(stage.graph);
  return widest;
}

}  // namespace stenciltune::core
