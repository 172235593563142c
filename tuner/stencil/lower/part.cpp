#include "stencil/lower/part.hpp"

#include <cmath>

#include "stencil/lower/splice.hpp"
#include "stencil/model/halo.hpp"

namespace stenciltune::core {
namespace {

constexpr const char* placement_name = "its placement";  // No config can spell it.
enum class PlacementItem { whole, origin, cut, skip, first_counted, end_counted, count };

std::vector<double> values_of(const PartPlacement& placement) {
  std::vector<double> values;
  for (const auto& own : placement) {
    for (const auto value :
         {own.whole, own.origin, own.cut, own.skip, own.first_counted, own.end_counted})
      values.push_back(static_cast<double>(value));
  }
  return values;
}

class PartMaker {
 public:
  explicit PartMaker(Stencil& stencil) : stencil_(stencil), halos_(halos_of(stencil)) {}

  void run() {
    // These values serve the kernels' checks, whose images are small.
    const auto values =
        values_of({{{99, 3, 9, 6, 1, 30}, {50, 2, 4, 8, 1, 6}, {9, 1, 1, 2, 0, 2}}});
    stencil_.arguments.push_back({placement_name,
                                  ElementType::int32,
                                  {static_cast<int>(values.size())},
                                  values,
                                  {{-max_extent, max_extent}}});
    std::vector<Graph> stages;
    stages.reserve(stencil_.stages.size());
    for (const auto& [image, graph] : stencil_.stages)
      stages.push_back(with_grid_coordinates(graph, image));
    Graph outputs;
    for (std::size_t i = 0; i < stencil_.outputs.size(); ++i) add_output(outputs, i);
    if (!is_placed_) return stencil_.arguments.pop_back();
    for (std::size_t i = 0; i < stages.size(); ++i) stencil_.stages[i].graph = std::move(stages[i]);
    stencil_.graph = outputs.pruned();
  }

 private:
  NodeId item(Graph& graph, std::size_t axis, PlacementItem which, int scale = 0) {
    is_placed_ = true;
    const int element =
        static_cast<int>(axis) * static_cast<int>(PlacementItem::count) + static_cast<int>(which);
    const auto cells = graph.insert(
        element_of(stencil_, static_cast<int>(stencil_.arguments.size()) - 1, element));
    if (scale == 0) return cells;
    if (scale > 0) return graph.apply(Op::multiply, {cells, graph.integer(1 << scale)});
    const auto padded = graph.apply(Op::add, {cells, graph.integer((1 << -scale) - 1)});
    return graph.apply(Op::shift_right, {padded, graph.integer(-scale)});
  }

  NodeId place_in_grid(Graph& graph, std::size_t axis, int scale) {
    using enum PlacementItem;
    const auto own = graph.coordinate(static_cast<Coordinate>(axis));
    const auto zero = graph.integer(0);
    const auto below = [&](NodeId a, NodeId b, NodeId then, NodeId otherwise) {
      return graph.apply(Op::select, {graph.apply(Op::less, {a, b}), then, otherwise});
    };
    const auto left_out =
        below(own, item(graph, axis, cut, scale), zero, item(graph, axis, skip, scale));
    const auto place = graph.apply(
        Op::add, {graph.apply(Op::add, {own, item(graph, axis, origin, scale)}), left_out});
    if (!halos_[axis].wraps()) return place;
    const auto extent = item(graph, axis, whole, scale);
    return below(place, zero, graph.apply(Op::add, {place, extent}),
                 below(place, extent, place, graph.apply(Op::subtract, {place, extent})));
  }

  Graph with_grid_coordinates(const Graph& graph, const ImageSpec& computed) {
    return graph.rewritten([&](Graph& into, Node node, NodeId /*original*/) {
      if (node.op != Op::coordinate || node.integer > static_cast<int>(Coordinate::depth))
        return into.insert(std::move(node));
      const std::size_t axis = node.integer % 3;
      const int scale = computed.scale[axis];
      const auto value = node.integer < 3 ? place_in_grid(into, axis, scale)
                                          : item(into, axis, PlacementItem::whole, scale);
      // Its users' ranges rest on its own.
      const auto raised = into.apply(Op::maximum, {value, into.integer(node.range.low)});
      return into.apply(Op::minimum, {raised, into.integer(node.range.high)});
    });
  }

  NodeId if_counted(Graph& graph, NodeId term, Reduction reduction) {
    const auto range = graph[term].range;
    const bool is_min = reduction == Reduction::min;
    auto neutral = graph[term].is_real ? graph.real(is_min ? HUGE_VAL : -HUGE_VAL)
                                       : graph.integer(is_min ? range.high : range.low);
    if (reduction == Reduction::sum)
      neutral = graph[term].is_real ? graph.real(0) : graph.integer(0);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const auto own = graph.coordinate(static_cast<Coordinate>(axis));
      const auto counts = graph.apply(
          Op::bit_and,
          {graph.apply(Op::less_equal, {item(graph, axis, PlacementItem::first_counted), own}),
           graph.apply(Op::less, {own, item(graph, axis, PlacementItem::end_counted)})});
      term = graph.apply(Op::select, {counts, term, neutral});
    }
    return term;
  }

  /// Each alone, since a coordinate is that of the image being computed.
  void add_output(Graph& into, std::size_t index) {
    const auto& output = stencil_.outputs[index];
    const auto results = stencil_.results_of(index);
    const auto own =
        with_grid_coordinates(stencil_.graph.part_for({results.begin(), results.end()}), output);
    for (const auto id : splice(into, own, [&](const Node& read) { return into.insert(read); }))
      into.results.push_back(output.is_reduction() ? if_counted(into, id, output.reduction) : id);
  }

  Stencil& stencil_;
  Halos halos_;
  bool is_placed_ = false;
};

}  // namespace

Stencil as_part(Stencil stencil) {
  PartMaker(stencil).run();
  if (stencil.unrolled)
    stencil.unrolled = std::make_shared<const Stencil>(as_part(*stencil.unrolled));
  return stencil;
}

ArgumentValues with_placement(const Stencil& part, const PartPlacement& placement,
                              ArgumentValues given) {
  if (!part.arguments.empty() && part.arguments.back().name == placement_name)
    given[placement_name] = values_of(placement);
  return given;
}

}  // namespace stenciltune::core
