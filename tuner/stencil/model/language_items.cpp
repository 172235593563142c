// The part of a stencil's language that indexes: channels, tables, and lists by the data.
#include <algorithm>

#include <cmath>
#include <functional>
#include "stencil/model/language.hpp"

namespace stenciltune::core {

Value StencilEnvironment::item(const Value& items, const Value& index) {
  if (const auto source = Operand::in(items)) {
    if (!stencil_.image(source->image).is_table()) return channel_of(*source, index);
    auto node = reads_[source->image];
    node.op = Op::table_item;
    node.operands = {index_node(index)};
    return loaded(node, source->image);
  }
  if (!index.is_symbol()) return Environment::item(items, index);
  return item_by_data(items.list(), index_node(index));
}

Value StencilEnvironment::channel_of(Operand source, const Value& index) {
  const auto& image = stencil_.image(source.image);
  if (source.channel != own_channel)
    refuse("'{0}[{1}]' is one channel; read a cell of it with {0}[{1}](0, 0)", image.name,
           source.channel);
  const auto channel = index.integer();
  if (channel < -image.channels || channel >= image.channels) {
    refuse("'{}' has {} channel{}, so none is number {}{}", image.name, image.channels,
           image.channels == 1 ? "" : "s", channel,
           image.has_own_channels ? "" : "; give it Channels");
  }
  source.channel = static_cast<int>(floor_remainder<std::int64_t>(channel, image.channels));
  return source.symbol();
}

/// No list is long enough for the bits past 32 to matter.
NodeId StencilEnvironment::index_node(const Value& index) {
  auto& graph = stencil_.graph;
  const auto id = node_of(index);
  if (graph[id].is_real) refuse("an index must be an integer, not a float; int() gives one");
  if (graph[id].range.within(INT32_MIN, INT32_MAX)) return id;
  const auto low = graph.apply(Op::maximum, {id, graph.integer(0)});
  return graph.apply(Op::minimum, {low, graph.integer(INT32_MAX)});
}

Value StencilEnvironment::item_by_data(std::span<const Value> items, NodeId index) {
  if (items.empty()) refuse("an empty list has no items");
  spend(items.size());
  if (items[0].is_list()) {
    Value::List row;
    for (std::size_t i = 0; i < items[0].list().size(); ++i) {
      Value::List column;
      for (const auto& item : items) {
        if (item.list().size() != items[0].list().size())
          refuse("the data indexes lists that differ in length");
        column.push_back(item.list()[i]);
      }
      row.push_back(item_by_data(column, index));
    }
    return row;
  }
  auto node = look_up_in(items);
  if (!node) return selected(items, 0, index);
  node->operands = {index};
  return checked(stencil_.graph.insert(std::move(*node)));
}

/// For numbers that a double holds, or for elements of an argument that follow each other.
std::optional<Node> StencilEnvironment::look_up_in(std::span<const Value> items) {
  constexpr std::size_t most_to_select_from = 3;
  if (items.size() <= most_to_select_from) return std::nullopt;
  const auto is_exact = [](const Value& item) {
    return item.is_real() || (item.is_integer() && std::fabs(item.real()) < 0x1p53);
  };
  if (std::all_of(items.begin(), items.end(), is_exact)) {
    std::vector<double> numbers(items.size());
    std::transform(items.begin(), items.end(), numbers.begin(), std::mem_fn(&Value::real));
    auto& lists = stencil_.constant_lists;
    Node node{.op = Op::constant_item,
              .is_real = std::any_of(items.begin(), items.end(), std::mem_fn(&Value::is_real)),
              .integer = std::find_if(lists.begin(), lists.end(),
                                      [&](const auto& list) {
                                        return std::ranges::equal(
                                            std::as_bytes(std::span(list)),
                                            std::as_bytes(std::span(numbers)));
                                      }) -
                         lists.begin()};
    if (!node.is_real) {
      const auto [low, high] = std::ranges::minmax(numbers);
      node.range = {static_cast<std::int64_t>(low), static_cast<std::int64_t>(high)};
    }
    if (node.integer == std::ssize(lists)) lists.push_back(std::move(numbers));
    return node;
  }
  auto first = stencil_.graph[node_of(items[0])];
  for (int i = 0; i < std::ssize(items); ++i) {
    const auto& node = stencil_.graph[node_of(items[i])];
    if (node.op != Op::argument || node.integer != first.integer ||
        node.offset[0] != first.offset[0] + i)
      return std::nullopt;
  }
  first.op = Op::argument_item;
  first.offset[1] = static_cast<int>(items.size());
  return first;
}

/// By halves, where the first of `items` has the index `first`.
Value StencilEnvironment::selected(std::span<const Value> items, std::int64_t first, NodeId index) {
  if (items.size() == 1) return items[0];
  const auto half = std::ssize(items) / 2;
  const auto low = selected(items.first(half), first, index);
  const auto high = selected(items.subspan(half), first + half, index);
  return select(made(Op::less, {Symbol{index}, first + half}), low, high);
}

}  // namespace stenciltune::core
