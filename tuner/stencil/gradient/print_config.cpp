#include "stencil/gradient/print_config.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "expr/builtins.hpp"
#include "stencil/gradient/windows.hpp"
#include "stencil/lower/splice.hpp"
#include "stencil/model/language.hpp"

namespace stenciltune::core {
namespace {

using Ordered = nlohmann::ordered_json;
using Texts = std::vector<std::string>;

const std::map<Op, const char*> forms{{Op::add, "({} + {})"},
                                      {Op::subtract, "({} - {})"},
                                      {Op::multiply, "({} * {})"},
                                      {Op::divide, "({} / {})"},
                                      {Op::floor_divide, "({} // {})"},
                                      {Op::modulo, "({} % {})"},
                                      {Op::shift_right, "({} >> {})"},
                                      {Op::bit_and, "({} & {})"},
                                      {Op::bit_or, "({} | {})"},
                                      {Op::bit_xor, "({} ^ {})"},
                                      {Op::less, "({} < {})"},
                                      {Op::less_equal, "({} <= {})"},
                                      {Op::equal, "({} == {})"},
                                      {Op::not_equal, "({} != {})"},
                                      {Op::minimum, "min({}, {})"},
                                      {Op::maximum, "max({}, {})"},
                                      {Op::negate, "(-{})"},
                                      {Op::absolute, "abs({})"},
                                      {Op::to_real, "float({})"},
                                      {Op::select, "({1} if {0} else {2})"},
                                      {Op::fma, "fma({}, {}, {})"},
                                      {Op::sqrt, "sqrt({})"},
                                      {Op::exp, "exp({})"},
                                      {Op::log, "log({})"},
                                      {Op::floor, "floor({})"},
                                      {Op::round, "round({})"},
                                      {Op::sin, "sin({})"},
                                      {Op::cos, "cos({})"},
                                      {Op::tanh, "tanh({})"},
                                      {Op::atan2, "atan2({}, {})"},
                                      {Op::trunc, "trunc({})"},
                                      {Op::to_integer, "int({})"}};

std::string number_text(double value, bool is_real) {
  if (!is_real) return std::to_string(static_cast<std::int64_t>(value));
  if (std::isnan(value)) return "nan";
  const auto text = fmt::format("{}", value);
  return text.find_first_of(".ei") == std::string::npos ? text + ".0" : text;
}

std::string list_text(const Texts& items) { return "[" + join(items, ", ") + "]"; }

std::string values_text(std::span<const double> values, std::span<const int> shape, bool is_real) {
  if (shape.empty()) return number_text(values[0], is_real);
  Texts items;
  for (const auto each = values.size() / shape[0]; !values.empty(); values = values.subspan(each))
    items.push_back(values_text(values.first(each), shape.subspan(1), is_real));
  return list_text(items);
}

bool has_weights(const WideWindow& window) {
  return window.argument >= 0 || !window.weights.empty();
}

/// What `correlate` would take for a wide window's term. Null if that is more than a read.
const Node* image_in(const Graph& graph, const Node& wide) {
  const auto* term = &graph[wide.operands[0]];
  if (term->op == Op::to_real) term = &graph[term->operands[0]];
  return term->op == Op::read && term->offset == Offset{} ? term : nullptr;
}

class ConfigPrinter {
 public:
  explicit ConfigPrinter(const Stencil& stencil) : stencil_(stencil) {
    for (const auto& names :
         {builtin_names(), StencilEnvironment::function_names(),
          Texts(coordinate_names.begin(), coordinate_names.end()), Texts{"channel", "inf", "nan"}})
      taken_.insert(names.begin(), names.end());
    for (std::size_t i = 0; i < stencil.readable_images() + stencil.outputs.size(); ++i)
      images_.push_back(free_name(stencil.image(i).name));
    for (const auto& argument : stencil.arguments) arguments_.push_back(free_name(argument.name));
    run_ = free_name("run");
    place_ = free_name("i");
    for (const auto& stage : stencil.stages) add(stage.graph);
    add(stencil.graph);
  }

  Ordered section() {
    Ordered interior;
    for (int axis = 0; axis < stencil_.dimensions; ++axis)
      interior.push_back(stencil_.is_interior[axis] ? "interior" : "replicate");
    section_ = {{"ComputeType", to_string(stencil_.compute_type)},
                {"Channels", stencil_.channels},
                {"Border", interior},
                {"Steps", stencil_.steps}};
    for (std::size_t i = 0; i < arguments_.size(); ++i) print_argument(i);
    // Only a read with three offsets says so, and there may be none.
    if (stencil_.dimensions == 3) let(images_[0] + "(0, 0, 0)");
    print_nodes();
    for (std::size_t i = 0; i < images_.size(); ++i) print_image(i);
    return std::move(section_);
  }

 private:
  std::string free_name(std::string name) {
    std::ranges::replace(name, ' ', '_');  // As in those of wide windows.
    while (!taken_.insert(name).second) name += '_';
    return name;
  }

  /// All go into one graph, since a `Let` serves every image that uses it.
  void add(const Graph& whole) {
    const auto graph = whole.rewritten([&](Graph& into, Node node, NodeId) {
      const bool has_no_form = node.window && has_weights(*node.window) &&
                               (node.window->rounds_products || !image_in(into, node));
      return has_no_form ? written_out(into, node, stencil_) : into.insert(std::move(node));
    });
    for (const auto id : splice(all_, graph, [&](const Node& read) { return all_.insert(read); }))
      all_.results.push_back(id);
  }

  std::string let(const std::string& expression) {
    auto name = free_name(fmt::format("t{}", section_["Let"].size()));
    section_["Let"].push_back({{"Name", name}, {"Expression", expression}});
    return name;
  }

  void print_nodes() {
    constexpr std::size_t longest_in_line = 80;
    std::vector<int> uses(all_.size());
    for (const auto id : all_.results) ++uses[id];
    for (NodeId id = 0; id < all_.size(); ++id) {
      for (const auto operand : all_[id].operands) ++uses[operand];
    }
    for (NodeId id = 0; id < all_.size(); ++id) {
      Texts operands;
      for (const auto operand : all_[id].operands) operands.push_back(texts_[operand]);
      const auto text = all_[id].window ? window_text(all_[id]) : text_of(all_[id], operands);
      const bool is_named = !operands.empty() && (uses[id] > 1 || text.size() > longest_in_line);
      texts_.push_back(is_named ? let(text) : text);
    }
  }

  std::string element_text(std::size_t argument, int element) const {
    std::string indices;
    const auto& shape = stencil_.arguments[argument].shape;
    for (auto length = shape.rbegin(); length != shape.rend(); element /= *length++)
      indices.insert(0, fmt::format("[{}]", element % *length));
    return arguments_[argument] + indices;
  }

  /// The language folds constants in double, and refuses to divide by one that is 0.
  bool would_fold(const Node& node) const {
    const auto is_constant = [&](NodeId id) { return all_[id].op == Op::constant; };
    if (node.op == Op::select) return is_constant(node.operands[0]);
    if (node.operands.empty() || node.op == Op::table_item || !is_constant(node.operands.back()))
      return false;
    const auto& last = all_[node.operands.back()];
    const bool divides = node.op >= Op::divide && node.op <= Op::modulo;
    return (divides && last.integer == 0 && last.number == 0) ||
           std::ranges::all_of(node.operands, is_constant);
  }

  std::string image_text(const Node& read) const {
    return images_[read.integer] +
           (read.channel == own_channel ? "" : fmt::format("[{}]", read.channel));
  }

  /// At each `place_` of a `run_`, which lists a first cell and a length.
  std::string term_text(const Node& node, std::size_t along) const {
    Texts in;
    for (const auto id : node.operands) in.push_back(term_text(all_[id], along));
    if (node.op != Op::read) return text_of(node, in);
    for (std::size_t axis = 0; std::cmp_less(axis, stencil_.dimensions); ++axis) {
      in.push_back(fmt::format("{} + {}[{}]{}", node.offset[axis], run_, axis,
                               axis == along ? " + " + place_ : ""));
    }
    return fmt::format("{}({})", image_text(node), join(in, ", "));
  }

  /// With zeros around them, since `correlate` centres its weights.
  std::string weights_text(const Node& wide) const {
    Graph graph;
    const auto filter = filter_of(graph, wide, stencil_);
    const auto box = wide.window->box();
    const std::function<std::string(int, Offset)> text = [&](int axis, Offset cell) {
      if (axis < 0) {
        if (!filter.contains(cell)) return std::string("0");
        const auto& weight = graph[filter.at(cell)[0]];
        return text_of(weight.op == Op::to_real ? graph[weight.operands[0]] : weight, {});
      }
      Texts items;
      const int length = std::max(-2 * box.low[axis], 2 * box.high[axis] + 1);
      for (cell[axis] = -length / 2; std::ssize(items) < length; ++cell[axis])
        items.push_back(text(axis - 1, cell));
      return list_text(items);
    };
    return text(stencil_.dimensions - 1, {});
  }

  /// In a form that is read as a wide window again.
  std::string window_text(const Node& wide) const {
    const auto& window = *wide.window;
    if (has_weights(window))
      return fmt::format("correlate({}, {})", image_text(*image_in(all_, wide)),
                         weights_text(wide));
    Texts runs;
    for (const auto& [first, length] : window.runs)
      runs.push_back(fmt::format("[{}, {}]", fmt::join(first, ", "), length));
    const auto items =
        fmt::format("[{0} for {1} in {2} for {3} in range({1}[3])]",
                    term_text(all_[wide.operands[0]], window.axis), run_, list_text(runs), place_);
    if (window.fold == Fold::rank) return fmt::format("sorted({})[{}]", items, wide.integer);
    constexpr std::array folds{"sum", "sum", "min", "max"};
    return fmt::format("{}({})", folds.at(static_cast<std::size_t>(window.fold)), items);
  }

  /// `in` are its operands' texts.
  std::string text_of(const Node& node, Texts in) const {
    if (would_fold(node)) {
      auto& hidden = node.op == Op::shift_right || node.op == Op::select ? in.front() : in.back();
      hidden = fmt::format("({0} if step else {0})", hidden);
    }
    Texts items;
    switch (node.op) {
      case Op::constant:
        return node.is_real ? number_text(node.number, true) : std::to_string(node.integer);
      case Op::coordinate:
        return node.is(Coordinate::channel) ? "channel" : coordinate_names.at(node.integer);
      case Op::argument: return element_text(node.integer, node.offset[0]);
      case Op::read:
        return fmt::format("{}({})", image_text(node),
                           fmt::join(std::span(node.offset).first(stencil_.dimensions), ", "));
      case Op::median:
        if (node.integer == 0) return "median(" + list_text(in) + ")";
        return fmt::format("sorted({})[{}]", list_text(in), std::ssize(in) / 2 + node.integer);
      case Op::table_item: return fmt::format("{}[{}]", images_[node.integer], in[0]);
      case Op::constant_item:
        for (const double value : stencil_.constant_lists[node.integer])
          items.push_back(number_text(value, node.is_real));
        return fmt::format("{}[{}]", list_text(items), in[0]);
      case Op::argument_item:
        for (int i = 0; i < node.offset[1]; ++i)
          items.push_back(element_text(node.integer, node.offset[0] + i));
        return fmt::format("{}[{}]", list_text(items), in[0]);
      default:
        in.resize(3);
        return fmt::format(fmt::runtime(forms.at(node.op)), in[0], in[1], in[2]);
    }
  }

  void print_argument(std::size_t index) {
    const auto& argument = stencil_.arguments[index];
    auto& item = section_["Arguments"].emplace_back(
        Ordered{{"Name", arguments_[index]},
                {"Type", to_string(argument.type)},
                {"Value", values_text(argument.values, argument.shape, is_real(argument.type))}});
    if (!argument.range) return;
    for (const double end : *argument.range)
      item["Range"].push_back(std::isfinite(end) ? Ordered(end) : Ordered(number_text(end, true)));
  }

  void print_borders(const ImageSpec& image, Ordered& item) const {
    for (const auto& [low, high] : std::span(image.borders).first(stencil_.dimensions)) {
      item["Border"].push_back(low == high ? Ordered(to_string(low))
                                           : Ordered::array({to_string(low), to_string(high)}));
    }
    const double value = image.border_value;
    if (image.has_constant_border())
      item["BorderValue"] =
          std::isfinite(value) ? Ordered(value) : Ordered(number_text(value, true));
  }

  /// A reduction cannot state its channels, but for the length of a list.
  bool implies_channels(const ImageSpec& reduction, NodeId result) const {
    return reduction.channels == stencil_.channels ||
           (reduction.channels > stencil_.channels &&
            box_of(all_.part_for({result}), [&](const Node& read) {
              return read.channel == own_channel && stencil_.image(read.integer).channels > 1;
            }));
  }

  std::string next_expression(const ImageSpec& image) {
    const auto first = all_.results[next_result_];
    Texts items;
    for (int i = 0; i < image.result_count; ++i)
      items.push_back(texts_[all_.results[next_result_++]]);
    if (items.size() > 1) return list_text(items);
    if (!image.is_reduction() || implies_channels(image, first)) return items[0];
    return list_text(Texts(image.channels, items[0]));
  }

  void print_image(std::size_t index) {
    const auto& image = stencil_.image(index);
    const bool is_input = index < stencil_.inputs.size();
    const bool is_output = index >= static_cast<std::size_t>(stencil_.readable_images());
    Ordered item{{"Name", images_[index]}};
    if (!is_input) item["Expression"] = next_expression(image);
    if (image.is_reduction()) {
      item["Op"] = to_string(image.reduction);
      return section_["Reductions"].push_back(item);
    }
    if (image.type != ElementType::int64) item["Type"] = to_string(image.type);
    if (image.is_table()) {
      item["Length"] = image.table_length;
      return section_["Tables"].push_back(item);
    }
    item["Channels"] = image.channels;
    if (image.is_planar && (is_input || is_output)) item["Layout"] = "planar";
    if (image.scale[0] != 0) item["Scale"] = std::ldexp(1, image.scale[0]);
    if (!image.has_all_axes()) item["Axes"] = image.axes_text();
    if (image.feeds) item["Feeds"] = images_[*image.feeds];
    if (!is_output) print_borders(image, item);
    section_[is_input ? "Inputs" : (is_output ? "Outputs" : "Stages")].push_back(item);
  }

  const Stencil& stencil_;
  std::set<std::string> taken_;
  Texts images_;
  Texts arguments_;
  std::string run_;  ///< The names of the loops over a wide window.
  std::string place_;
  Graph all_;
  Texts texts_;  ///< Of its nodes.
  std::size_t next_result_ = 0;
  Ordered section_;
};

}  // namespace

std::string to_string(Reduction reduction) {
  return std::array{"", "sum", "min", "max"}[static_cast<int>(reduction)];
}

std::string print_config(const Stencil& stencil, const std::string& name) {
  const Ordered config{{"General", {{"BenchmarkName", name}}},
                       {"Stencil", ConfigPrinter(stencil).section()}};
  return config.dump(1, ' ', false, Ordered::error_handler_t::replace);
}

}  // namespace stenciltune::core
