// The part of a stencil's language that reads images.
#include <algorithm>

#include "expr/builtins.hpp"
#include "stencil/model/language.hpp"

namespace stenciltune::core {
namespace {

int offset_in(std::size_t index, std::size_t length) {
  return static_cast<int>(index) - static_cast<int>(length / 2);
}

}  // namespace

std::optional<StencilEnvironment::Operand> StencilEnvironment::Operand::in(const Value& value) {
  if (!value.is_symbol() || value.symbol().id >= 0) return std::nullopt;
  const int number = -1 - value.symbol().id;
  return Operand{number / (max_channels + 1), number % (max_channels + 1) + own_channel};
}

void StencilEnvironment::define_last_image(Range range) {
  const auto type = stencil_.image(reads_.size()).type;
  reads_.push_back({.op = Op::read,
                    .is_real = is_real(type),
                    .integer = std::ssize(reads_),
                    .range = is_real(type) ? Range{} : range});
}

int StencilEnvironment::image_named(const std::string& name) const {
  for (int image = 0; image < std::ssize(reads_); ++image) {
    if (stencil_.image(image).name == name) return image;
  }
  return -1;
}

StencilEnvironment::Operand StencilEnvironment::image_of(const Value& name) const {
  const auto source = Operand::in(name);
  if (!source)
    refuse("the first argument must be the name of an input or a stage, not {}", name.kind_name());
  if (const auto& image = stencil_.image(source->image); image.is_table())
    refuse("'{0}' is a table, not an image; read an item of it with {0}[i]", image.name);
  return *source;
}

std::optional<Value> StencilEnvironment::call_on_image(const std::string& name,
                                                       std::span<const Value> arguments) {
  if (const int image = image_named(name); image >= 0)
    return call_value(Operand{image}.symbol(), arguments);
  if (name == "correlate") {
    check_argument_count(name, arguments, 2, 2);
    return correlate(image_of(arguments[0]), arguments[1]);
  }
  if (name != "separable" && name != "window") return std::nullopt;
  check_argument_count(name, arguments, 3, 4);
  if (arguments.size() == 4) stencil_.dimensions = 3;
  const auto source = image_of(arguments[0]);
  if (name == "window") return window(source, arguments.subspan(1));
  if (auto sum = whole_separable(source, arguments.subspan(1))) return sum;
  return separable(source, arguments.subspan(1), {});
}

std::optional<Value> StencilEnvironment::call_value(const Value& callee,
                                                    std::span<const Value> arguments) {
  if (!Operand::in(callee)) return std::nullopt;
  const auto source = image_of(callee);
  check_argument_count(stencil_.image(source.image).name, arguments, 2, 3);
  if (arguments.size() == 3) stencil_.dimensions = 3;
  return read(source, {arguments[0].integer(), arguments[1].integer(),
                       arguments.size() == 3 ? arguments[2].integer() : 0});
}

Value StencilEnvironment::read(Operand source, std::array<std::int64_t, 3> offset) {
  const auto& image = stencil_.image(source.image);
  auto node = reads_[source.image];
  node.channel = image.channels == 1 ? own_channel : source.channel;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (offset[axis] < -max_offset || offset[axis] > max_offset) {
      refuse("an offset of {} is past the limit of {}", offset[axis], max_offset);
    }
    node.offset[axis] = image.axes[axis] ? static_cast<int>(offset[axis]) : 0;
  }
  return loaded(node, source.image);
}

Value StencilEnvironment::loaded(Node node, int image) {
  if (image >= std::ssize(stencil_.inputs) || stencil_.inputs[image].type != ElementType::boolean)
    return checked(stencil_.graph.insert(std::move(node)));
  node.range.high = highest(ElementType::uint8);
  return made(Op::minimum, {checked(stencil_.graph.insert(std::move(node))), std::int64_t{1}});
}

/// A chain of fused multiply-adds. One real weight or term makes the whole chain real.
Value StencilEnvironment::weighted_sum(const Value::List& weights, const Value::List& terms) {
  const auto has_real = [&](const Value::List& values) {
    return std::any_of(values.begin(), values.end(),
                       [&](const Value& v) { return stencil_.graph[node_of(v)].is_real; });
  };
  auto sum = has_real(weights) || has_real(terms) ? Value(0.0) : Value(std::int64_t{0});
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (!weights[i].is_number() || weights[i].real() != 0)
      sum = made(Op::fma, {weights[i], terms[i], sum});
  }
  return sum;
}

Value StencilEnvironment::correlate(Operand source, const Value& weights) {
  std::size_t depth = 0;
  for (const Value* inner = &weights; inner->is_list() && !inner->list().empty();
       inner = inner->list().data())
    ++depth;
  if (depth < 1 || depth > 3) refuse("weights must be a list of numbers, nested 1 to 3 deep");
  if (depth == 3) stencil_.dimensions = 3;
  auto planes = weights;
  for (; depth < 3; ++depth) planes = Value::List{planes};
  spend(planes.full_length());

  const auto height = planes.list()[0].list().size();
  const auto width = planes.list()[0].list()[0].list().size();
  Value::List factors;
  std::vector<Offset> cells;
  for (std::size_t z = 0; z < planes.list().size(); ++z) {
    const auto& rows = planes.list()[z].list();
    if (rows.size() != height) refuse("the planes of the weights differ in height");
    for (std::size_t y = 0; y < height; ++y) {
      if (rows[y].list().size() != width) refuse("the rows of the weights differ in length");
      for (std::size_t x = 0; x < width; ++x) {
        factors.push_back(rows[y].list()[x]);
        cells.push_back(
            {offset_in(x, width), offset_in(y, height), offset_in(z, planes.list().size())});
      }
    }
  }
  if (auto sum = whole_correlation(source, cells, factors)) return *sum;
  Value::List terms;
  for (const auto& [x, y, z] : cells) terms.push_back(read(source, {x, y, z}));
  return weighted_sum(factors, terms);
}

Value StencilEnvironment::separable(Operand source, std::span<const Value> weights,
                                    std::array<std::int64_t, 3> offset) {
  if (weights.empty()) return read(source, offset);
  const auto axis = weights.size() - 1;
  const auto& factors = weights[axis].list();
  if (factors.empty()) refuse("a list of weights is empty");
  Value::List terms;
  for (std::size_t i = 0; i < factors.size(); ++i) {
    offset[axis] = offset_in(i, factors.size());
    terms.push_back(separable(source, weights.first(axis), offset));
  }
  return weighted_sum(factors, terms);
}

Value StencilEnvironment::window(Operand source, std::span<const Value> extents) {
  std::array<std::int64_t, 3> size{1, 1, 1};
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    size[axis] = extents[axis].integer();
    if (size[axis] < 1) refuse("a window's extents must be at least 1, not {}", size[axis]);
  }
  const auto cell_count =
      static_cast<double>(size[0]) * static_cast<double>(size[1]) * static_cast<double>(size[2]);
  if (cell_count > max_list_length)
    refuse("a window of {:.0f} cells is past the limit of {}", cell_count, max_list_length);
  Value::List cells;
  for (std::int64_t z = 0; z < size[2]; ++z) {
    for (std::int64_t y = 0; y < size[1]; ++y) {
      for (std::int64_t x = 0; x < size[0]; ++x) {
        cells.push_back(read(source, {x - size[0] / 2, y - size[1] / 2, z - size[2] / 2}));
      }
    }
  }
  return cells;
}

}  // namespace stenciltune::core
