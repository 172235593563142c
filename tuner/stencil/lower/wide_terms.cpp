#include "stencil/lower/wide_terms.hpp"

namespace stenciltune::core {

Level with_term_apart(Level level) {
  auto& stencil = level.stencil;
  const auto window = find_wide_window(stencil.graph);
  if (!window) return level;
  stencil.term = stencil.graph.part_for(stencil.graph[*window].operands);
  stencil.graph = stencil.graph.rewritten([](Graph& result, Node node, NodeId /*original*/) {
    if (node.op == Op::wide) node.operands.clear();
    return result.insert(std::move(node));
  });
  return level;
}

Stencil stencil_of_term(const Stencil& level) {
  auto stencil = level.shell();
  stencil.inputs = level.inputs;
  stencil.looked_up = level.looked_up;
  stencil.graph = level.term;
  const bool is_real = level.term[level.term.results.front()].is_real;
  stencil.outputs = {{"term", is_real ? level.compute_type : ElementType::int64}};
  return stencil;
}

}  // namespace stenciltune::core
