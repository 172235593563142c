#include "stencil/model/window_stages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "stencil/model/arithmetic.hpp"
#include "stencil/model/read_stage.hpp"

namespace stenciltune::core {
namespace {

std::string name_of(const Node& node, const std::string& source) {
  constexpr std::array folds{"sum", "weighted sum", "min", "max", "rank"};
  const auto box = node.window->box();
  auto fold = std::string(folds.at(static_cast<std::size_t>(node.window->fold)));
  if (node.window->fold == Fold::rank) fold += fmt::format(" {}", node.integer);
  return fmt::format("{} of {} {}", fold, source,
                     to_string(Size{box.span(0), box.span(1), box.span(2)}));
}

class WindowHoister {
 public:
  explicit WindowHoister(Stencil& stencil) : stencil_(stencil), new_index_(stencil.inputs.size()) {
    std::iota(new_index_.begin(), new_index_.end(), 0);
  }

  void run() {
    for (auto& [image, graph] : std::exchange(stencil_.stages, {})) {
      auto own = without_windows(graph);
      new_index_.push_back(add_stage({std::move(image), std::move(own)}));
    }
    stencil_.graph = without_windows(stencil_.graph);
  }

 private:
  int add_stage(Stage stage) {
    stencil_.stages.push_back(std::move(stage));
    return stencil_.readable_images() - 1;
  }

  Graph without_windows(const Graph& graph) {
    return graph.rewritten([&](Graph& result, Node node, NodeId /*original*/) {
      if (node.op == Op::read) node.integer = new_index_[node.integer];
      return node.op == Op::wide ? read_of_window(result, std::move(node))
                                 : result.insert(std::move(node));
    });
  }

  /// Its stage has the border of its term's first image. That matters only to a window along
  /// another axis, and then the term reads one cell of one image.
  NodeId read_of_window(Graph& graph, Node node) {
    auto& term = node.operands[0];
    term = with_values_outside(graph, term);
    const auto own = graph.part_for({graph.insert(node)});
    // Like any stage's, its reads can also give the 0 that a thread's window starts with.
    const Range range{std::min<std::int64_t>(node.range.low, 0),
                      std::max<std::int64_t>(node.range.high, 0)};
    const auto [entry, is_new] = stages_.try_emplace(text_of(own));
    if (is_new) {
      if (std::ssize(stages_) > max_wide_windows)
        refuse("its wide windows are past the limit of {}", max_wide_windows);
      auto image = image_for(own);
      image.type = node.is_real ? stencil_.compute_type : narrowest_type_for(range);
      entry->second = add_stage({std::move(image), own});
      windows_.insert(entry->second);
    }
    return graph.insert(
        {.op = Op::read, .is_real = node.is_real, .integer = entry->second, .range = range});
  }

  ImageSpec image_for(const Graph& window) const {
    const auto& source = stencil_.image(boxes_by_image(window).begin()->first);
    ImageSpec image{.name = name_of(window[window.results[0]], source.name),
                    .type = source.type,
                    .borders = source.borders,
                    .has_own_channels = true,
                    .scale = source.scale};
    for (NodeId id = 0; id < window.size(); ++id) {
      if (window[id].op == Op::read && window[id].channel == own_channel)
        image.channels = std::max(image.channels, stencil_.image(window[id].integer).channels);
    }
    return image;
  }

  /// Past a constant border, an earlier axis gives its fold of that constant.
  NodeId with_values_outside(Graph& graph, NodeId term) {
    const auto part = graph.part_for({term});
    const int source = boxes_by_image(part).begin()->first;
    if (!windows_.contains(source) || !stencil_.image(source).has_constant_border()) return term;
    Graph beyond;
    beyond.results = {value_outside(beyond, source)};
    if (const auto value = constant_value(beyond)) {
      stage_at(source).image.border_value = *value;
      return term;
    }
    // As a stage, a long chain is compiled and computed once, not for each term.
    const int outside = add_like(source, "outside ", std::move(beyond));
    for (auto& sides : stage_at(outside).image.borders) {
      for (auto* side : {&sides.low, &sides.high}) {
        if (*side == Border::constant) *side = Border::replicate;
      }
    }
    outside_.insert(outside);
    const auto is_inside =
        graph.insert({.op = Op::read, .integer = stage_of_ones(source), .range = {0, 1}});
    return copied(graph, part, [&](Node read) {
      const auto own = graph.insert(read);
      read.integer = outside;
      return graph.apply(Op::select, {is_inside, own, graph.insert(std::move(read))});
    });
  }

  Stage& stage_at(int image) { return stencil_.stages[image - stencil_.inputs.size()]; }

  int add_like(int image, const std::string& prefix, Graph graph) {
    Stage stage{stencil_.image(image), std::move(graph)};
    stage.image.name.insert(0, prefix);
    return add_stage(std::move(stage));
  }

  /// It is 0 past the constant sides of `like`.
  int stage_of_ones(int like) {
    Graph one;
    one.results = {one.integer(1)};
    const int ones = add_like(like, "inside ", std::move(one));
    stage_at(ones).image.type = ElementType::uint8;
    stage_at(ones).image.border_value = 0;
    return ones;
  }

  static NodeId copied(Graph& into, const Graph& from,
                       const std::function<NodeId(const Node&)>& replace_read) {
    std::vector<NodeId> new_ids;
    for (NodeId id = 0; id < from.size(); ++id) {
      auto node = from[id];
      for (auto& operand : node.operands) operand = new_ids[operand];
      new_ids.push_back(node.op == Op::read ? replace_read(node) : into.insert(std::move(node)));
    }
    return new_ids[from.results[0]];
  }

  /// What a window's stage would be where all its cells are past a constant border.
  NodeId value_outside(Graph& graph, int stage) {
    const auto& own = stage_at(stage).graph;
    const auto& node = own[own.results[0]];
    const auto& window = *node.window;
    const auto term = copied(graph, own.part_for(node.operands), [&](const Node& read) {
      const auto index = static_cast<int>(read.integer);
      if (outside_.contains(index)) return copied(graph, stage_at(index).graph, {});
      const auto& image = stencil_.image(index);
      const double value = rounded_to(image.type, image.border_value);
      return read.is_real ? graph.real(value) : graph.integer(static_cast<std::int64_t>(value));
    });
    if (window.fold == Fold::sum)
      return graph.apply(Op::multiply, {term, graph.integer(window.cell_count())});
    if (window.fold != Fold::weighted) return term;
    auto sum = graph.integer(0);
    for (const auto weight : weights_of(graph, node, stencil_))
      sum = with_product(graph, window, weight, term, sum);
    return sum;
  }

  /// Empty if it depends on what is given at launch, or a double cannot hold it.
  std::optional<double> constant_value(const Graph& graph) const {
    std::vector<Scalar> values(graph.size());
    for (NodeId id = 0; id < graph.size(); ++id) {
      if (is_leaf(graph[id])) return std::nullopt;
      values[id] = computed_value(graph, graph[id], values, stencil_.compute_type);
    }
    const auto [integer, real] = values[graph.results[0]];
    if (graph[graph.results[0]].is_real) return real;
    const auto value = static_cast<double>(integer);
    return std::fabs(value) < 0x1p53 ? std::optional(value) : std::nullopt;
  }

  Stencil& stencil_;
  std::vector<int> new_index_;         ///< Of each image that has been placed.
  std::map<std::string, int> stages_;  ///< Those of windows, by their graph's text.
  std::set<int> windows_;
  std::set<int> outside_;
};

}  // namespace

void make_stages_of_windows(Stencil& stencil) {
  if (has_wide_windows(stencil)) WindowHoister(stencil).run();
}

std::vector<NodeId> weights_of(Graph& graph, const Node& wide, const Stencil& stencil) {
  const auto& window = *wide.window;
  std::vector<NodeId> weights;
  for (int i = 0; i < window.cell_count(); ++i) {
    const double value = window.weights.empty() ? 1 : window.weights[i];
    const auto weight =
        window.argument >= 0
            ? graph.insert(element_of(stencil, window.argument, window.first_element + i))
            : (wide.is_real ? graph.real(value) : graph.integer(static_cast<std::int64_t>(value)));
    weights.push_back(wide.is_real ? graph.as_real(weight) : weight);
  }
  return weights;
}

NodeId with_product(Graph& graph, const WideWindow& window, NodeId weight, NodeId term,
                    NodeId sum) {
  return window.rounds_products
             ? graph.apply(Op::add, {sum, graph.apply(Op::multiply, {weight, term})})
             : graph.apply(Op::fma, {weight, term, sum});
}

bool has_wide_windows(const Stencil& stencil) {
  return find_wide_window(stencil.graph) ||
         std::ranges::any_of(stencil.stages, [](const Stage& stage) {
           return find_wide_window(stage.graph).has_value();
         });
}

}  // namespace stenciltune::core
