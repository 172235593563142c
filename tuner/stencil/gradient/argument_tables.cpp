#include "stencil/gradient/argument_tables.hpp"

#include "stencil/gradient/windows.hpp"

namespace stenciltune::core {
namespace {

NodeId clamped(Graph& graph, NodeId id, Range range) {
  const auto low = graph.apply(Op::maximum, {id, graph.integer(range.low)});
  return graph.apply(Op::minimum, {low, graph.integer(range.high)});
}

NodeId from_table(Graph& graph, const Node& argument, std::int64_t table) {
  auto index = graph.integer(argument.offset[0]);
  if (argument.op == Op::argument_item) {
    const auto item = clamped(graph, argument.operands[0], {0, argument.offset[1] - 1});
    index = graph.apply(Op::add, {item, index});
  }
  const auto item = graph.insert({.op = Op::table_item,
                                  .is_real = argument.is_real,
                                  .operands = {index},
                                  .integer = table,
                                  .range = argument.range});
  return argument.is_real ? item : clamped(graph, item, argument.range);
}

}  // namespace

Stencil with_argument_tables(Stencil stencil,
                             const std::vector<std::pair<int, ElementType>>& arguments) {
  const auto old_inputs = std::ssize(stencil.inputs);
  std::map<std::int64_t, std::int64_t> tables;
  for (const auto& [index, type] : arguments) {
    const auto& argument = stencil.arguments.at(index);
    tables[index] = std::ssize(stencil.inputs);
    stencil.inputs.push_back({.name = argument.name + "_values",
                              .type = type,
                              .axes = {},
                              .table_length = std::ssize(argument.values)});
  }
  const auto rewrite = [&](Graph& graph, Node node, NodeId) {
    if ((node.op == Op::argument || node.op == Op::argument_item) && tables.contains(node.integer))
      return from_table(graph, node, tables[node.integer]);
    if (node.op == Op::read && node.integer >= old_inputs) node.integer += std::ssize(arguments);
    return graph.insert(std::move(node));
  };
  const auto show_weights = [&](Graph& graph, Node node, NodeId) {
    return node.window && tables.contains(node.window->argument) ? written_out(graph, node, stencil)
                                                                 : graph.insert(std::move(node));
  };
  for (auto& stage : stencil.stages)
    stage.graph = stage.graph.rewritten(show_weights).rewritten(rewrite);
  stencil.unrolled = nullptr;
  stencil.graph = stencil.graph.rewritten(rewrite);
  return stencil;
}

}  // namespace stenciltune::core
