#include "stencil/model/language.hpp"

#include <algorithm>
#include <cmath>

#include <numbers>
#include <utility>
#include "base/text.hpp"
#include "expr/builtins.hpp"

namespace stenciltune::core {
namespace {

constexpr std::int64_t max_exponent = 64;
// Until a window is found whole, each of its cells takes work and nodes, as its weight may have.
constexpr std::int64_t max_work_on_stencil = 8 * max_evaluation_work;
constexpr NodeId max_nodes_of_windows = 1'300'000;
const Value zero = std::int64_t{0};

const std::map<std::string, Op> math_functions{
    {"sqrt", Op::sqrt},   {"exp", Op::exp},     {"log", Op::log},    {"floor", Op::floor},
    {"round", Op::round}, {"fma", Op::fma},     {"sin", Op::sin},    {"cos", Op::cos},
    {"tanh", Op::tanh},   {"atan2", Op::atan2}, {"trunc", Op::trunc}};
const std::map<std::string, double> named_numbers{
    {"inf", HUGE_VAL}, {"nan", NAN}, {"pi", std::numbers::pi}};
const std::map<Operator, Op> direct_operators{{Operator::add, Op::add},
                                              {Operator::subtract, Op::subtract},
                                              {Operator::multiply, Op::multiply},
                                              {Operator::divide, Op::divide},
                                              {Operator::floor_divide, Op::floor_divide},
                                              {Operator::modulo, Op::modulo},
                                              {Operator::bit_and, Op::bit_and},
                                              {Operator::bit_or, Op::bit_or},
                                              {Operator::bit_xor, Op::bit_xor},
                                              {Operator::less, Op::less},
                                              {Operator::less_equal, Op::less_equal},
                                              {Operator::equal, Op::equal},
                                              {Operator::not_equal, Op::not_equal},
                                              {Operator::minimum, Op::minimum},
                                              {Operator::maximum, Op::maximum},
                                              {Operator::negate, Op::negate},
                                              {Operator::absolute, Op::absolute},
                                              {Operator::to_real, Op::to_real},
                                              {Operator::select, Op::select}};

bool has_symbol(std::span<const Value> values) {
  return std::any_of(values.begin(), values.end(), [](const Value& v) { return v.is_symbol(); });
}

Value fold_math(Op op, std::span<const Value> arguments) {
  const auto& a = arguments[0];
  if (op == Op::fma) {
    if (a.is_integer() && arguments[1].is_integer() && arguments[2].is_integer()) {
      return fold(Operator::add, fold(Operator::multiply, a, arguments[1]), arguments[2]);
    }
    return std::fma(a.real(), arguments[1].real(), arguments[2].real());
  }
  if (op == Op::sqrt) return std::sqrt(a.real());
  if (op == Op::exp) return std::exp(a.real());
  if (op == Op::log) return std::log(a.real());
  if (op == Op::sin) return std::sin(a.real());
  if (op == Op::cos) return std::cos(a.real());
  if (op == Op::tanh) return std::tanh(a.real());
  if (op == Op::atan2) return std::atan2(a.real(), arguments[1].real());
  if (a.is_integer()) return a;
  const double down = op == Op::floor ? std::floor(a.real()) : std::trunc(a.real());
  const double whole = op == Op::round ? std::nearbyint(a.real()) : down;
  return std::fabs(whole) < 0x1p63 ? Value(static_cast<std::int64_t>(whole)) : Value(whole);
}

}  // namespace

StencilEnvironment::StencilEnvironment(Stencil& stencil, int stage_count, WideWindows form)
    : Environment(max_work_on_stencil + stage_count * max_evaluation_work / 10),
      stencil_(stencil),
      max_nodes_(max_graph_nodes + stage_count * max_graph_nodes / 10) {
  if (form == WideWindows::whole) window_finder_.emplace(stencil);
}

std::optional<Value> StencilEnvironment::lookup(const std::string& name) {
  if (auto value = Environment::lookup(name)) return value;
  if (const int image = image_named(name); image >= 0) return Operand{image}.symbol();
  const auto* found = std::find(coordinate_names.begin(), coordinate_names.end(), name);
  if (found != coordinate_names.end())
    return checked(
        stencil_.graph.coordinate(static_cast<Coordinate>(found - coordinate_names.begin())));
  if (output_names_.contains(name))
    refuse("'{}' is an output, and outputs cannot be read; compute it as a stage", name);
  const auto number = named_numbers.find(name);
  return number == named_numbers.end() ? std::nullopt : std::optional<Value>(number->second);
}

std::vector<std::string> StencilEnvironment::names() const {
  auto known = Environment::names();
  for (int image = 0; image < std::ssize(reads_); ++image)
    known.push_back(stencil_.image(image).name);
  known.insert(known.end(), coordinate_names.begin(), coordinate_names.end());
  for (const auto& [name, number] : named_numbers) known.push_back(name);
  for (auto& name : function_names()) known.push_back(std::move(name));
  return known;
}

std::vector<std::string> StencilEnvironment::function_names() {
  std::vector<std::string> known{"correlate", "separable", "window", "median",
                                 "sorted",    "clamp",     "isnan"};
  for (const auto& [name, op] : math_functions) known.push_back(name);
  return known;
}

void StencilEnvironment::define_last_argument() {
  const auto& argument = stencil_.arguments.back();
  auto node = element_of(stencil_, static_cast<int>(stencil_.arguments.size()) - 1, 0);
  Value::List items;
  for (; node.offset[0] < std::ssize(argument.values); ++node.offset[0]) {
    items.push_back(checked(stencil_.graph.insert(node)));
  }
  for (auto length = argument.shape.rbegin(); length != argument.shape.rend(); ++length) {
    Value::List groups;
    for (auto first = items.begin(); first != items.end(); first += *length) {
      groups.emplace_back(Value::List(first, first + *length));
    }
    items = std::move(groups);
  }
  define(argument.name, items[0]);
}

NodeId StencilEnvironment::node_of(const Value& value) {
  if (value.is_integer()) return stencil_.graph.integer(value.integer());
  if (!value.is_symbol()) return stencil_.graph.real(value.real());
  if (const auto source = Operand::in(value)) {
    const auto& image = stencil_.image(source->image);
    if (image.is_table()) refuse("'{0}' is a table; read an item of it with {0}[i]", image.name);
    const auto name =
        image.name + (source->channel == own_channel ? "" : fmt::format("[{}]", source->channel));
    refuse("'{0}' is an image; read a cell of it with {0}(0, 0)", name);
  }
  return value.symbol().id;
}

void StencilEnvironment::check_node_count(NodeId count) const {
  if (std::cmp_greater(count, max_nodes_))
    refuse("the stencil expands past the limit of {} reads and operations a cell{}", max_nodes_,
           has_met_long_list_
               ? "; a wide window counts as one, but its items may differ only in their offsets, "
                 "and in weights that are constants or an argument's elements in order"
               : "");
}

Value StencilEnvironment::checked(NodeId id) {
  spend(1);
  // A window can pass the limit before its list is complete.
  if (std::cmp_greater(stencil_.graph.size(), max_nodes_)) has_met_long_list_ = true;
  if (!window_finder_) check_node_count(stencil_.graph.size());
  if (stencil_.graph.size() > max_nodes_of_windows)
    refuse("the items of the stencil's lists are past the limit of {} reads and operations in all",
           max_nodes_of_windows);
  return Symbol{id};
}

Value StencilEnvironment::made(Op op, std::span<const Value> operands) {
  spend(operands.size());
  std::vector<NodeId> ids;
  for (const auto& operand : operands) ids.push_back(node_of(operand));
  return checked(stencil_.graph.apply(op, std::move(ids)));
}

Value StencilEnvironment::apply_to_symbols(Operator op, std::span<const Value> operands) {
  const auto& a = operands.front();
  const auto& b = operands.back();
  const auto shift_count = [&] {
    if (stencil_.graph[node_of(a)].is_real) refuse("bit operators need integers, not floats");
    if (b.integer() < 0) refuse("a shift count cannot be negative");
    return std::min<std::int64_t>(b.integer(), 63);
  };
  if ((op == Operator::floor_divide || op == Operator::modulo || op == Operator::divide) &&
      b.is_number() && b.real() == 0) {
    refuse("division by zero");
  }
  switch (op) {
    case Operator::greater: return made(Op::less, {b, a});
    case Operator::greater_equal: return made(Op::less_equal, {b, a});
    case Operator::logical_not: return made(Op::equal, {a, zero});
    case Operator::invert: return made(Op::bit_xor, {a, std::int64_t{-1}});
    case Operator::power: return power(a, b);
    case Operator::shift_left:
      return made(Op::multiply, {a, fold(op, std::int64_t{1}, shift_count())});
    case Operator::shift_right: return made(Op::shift_right, {a, shift_count()});
    default: return made(direct_operators.at(op), operands);
  }
}

Value StencilEnvironment::power(const Value& base, const Value& exponent) {
  if (exponent.is_symbol()) refuse("an exponent must be a constant");
  const double count = std::fabs(exponent.real());
  if (exponent.real() == 0.5) return made(Op::sqrt, {base});
  if (count != std::floor(count)) {
    return made(Op::exp, {made(Op::multiply, {made(Op::log, {base}), exponent})});
  }
  if (count > max_exponent) refuse("a whole exponent can be at most {}", max_exponent);
  const bool is_negative = exponent.real() < 0;
  if (count == 0)
    return exponent.is_real() || stencil_.graph[node_of(base)].is_real ? Value(1.0)
                                                                       : Value(std::int64_t{1});
  const auto factor = exponent.is_real() || is_negative ? made(Op::to_real, {base}) : base;
  auto product = factor;
  for (int i = 1; i < count; ++i) product = made(Op::multiply, {product, factor});
  return is_negative ? made(Op::divide, {1.0, product}) : product;
}

std::optional<Value> StencilEnvironment::call(const std::string& name,
                                              std::span<const Value> arguments) {
  const auto expect = [&](std::size_t count) {
    check_argument_count(name, arguments, count, count);
  };
  if (auto value = call_on_image(name, arguments)) return value;
  if (auto value = whole_fold(name, arguments)) return value;
  if (const auto found = math_functions.find(name); found != math_functions.end()) {
    const auto op = found->second;
    expect(op == Op::fma ? 3 : (op == Op::atan2 ? 2 : 1));
    return math_function(op, arguments);
  }
  if (name == "clamp") {
    expect(3);
    return apply(Operator::minimum, apply(Operator::maximum, arguments[0], arguments[1]),
                 arguments[2]);
  }
  if (name == "isnan") {
    expect(1);
    return arguments[0].is_symbol() ? made(Op::not_equal, {arguments[0], arguments[0]})
                                    : Value(std::isnan(arguments[0].real()));
  }
  if (name == "int" && arguments.size() == 1 && arguments[0].is_symbol())
    return made(Op::to_integer, {made(Op::trunc, arguments)});
  if (name == "median") {
    const auto values = list_or_arguments(name, arguments);
    return ranked(name, values, values.size() / 2, 1)[0];
  }
  if (name == "sorted") {
    expect(1);
    return ranked(name, arguments[0].list(), 0, arguments[0].list().size());
  }
  return std::nullopt;
}

Value StencilEnvironment::math_function(Op op, std::span<const Value> arguments) {
  return has_symbol(arguments) ? made(op, arguments) : fold_math(op, arguments);
}

Value::List StencilEnvironment::ranked(const std::string& function, std::span<const Value> values,
                                       std::size_t first_rank, std::size_t count) {
  constexpr std::size_t max_count = 225;
  if (values.size() > max_count)
    refuse("{}() takes at most {} values, not {}, unless they are the cells of one window",
           function, max_count, values.size());
  Value::List items(values.begin(), values.end());
  if (!has_symbol(values)) {
    for (std::size_t i = 0; i < first_rank + count; ++i) {
      for (std::size_t j = i + 1; j < items.size(); ++j) {
        const auto smaller = apply(Operator::minimum, items[i], items[j]);
        items[j] = apply(Operator::maximum, items[i], items[j]);
        items[i] = smaller;
      }
    }
    const auto wanted = std::span(items).subspan(first_rank, count);
    return {wanted.begin(), wanted.end()};
  }
  // Each is one node here, but a whole network of comparisons in a kernel.
  const std::size_t max_total = 2048 * max_nodes_ / max_graph_nodes;
  const auto first_new = stencil_.graph.size();
  const auto middle = made(Op::median, values).symbol().id;
  if (middle >= first_new) median_values_ += values.size();
  if (median_values_ > max_total)
    refuse("the stencil's medians are past the limit of {} values in all", max_total);
  auto node = stencil_.graph[middle];
  items.clear();
  for (auto rank = first_rank; rank < first_rank + count; ++rank) {
    spend(values.size());
    node.integer = static_cast<std::int64_t>(rank) - std::ssize(values) / 2;
    items.push_back(checked(stencil_.graph.insert(node)));
  }
  return items;
}

}  // namespace stenciltune::core
