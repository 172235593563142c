#include "stencil/lower/row_split.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "stencil/lower/medians.hpp"
#include "stencil/lower/regroup.hpp"

namespace stenciltune::core {
namespace {

constexpr std::size_t max_row_values = 8;

/// A node as a function of one row.
struct RowForm {
  std::optional<NodeId> node = {};  ///< In the rows' graph, if it is one.
  std::optional<int> row = {};      ///< Empty if it reads none.
};

RowForm row_form(Node node, const std::vector<RowForm>& forms, Graph& rows) {
  if (node.op == Op::coordinate || node.op == Op::gather) return {};
  RowForm form;
  if (node.op == Op::read) form.row = std::exchange(node.offset[1], 0);
  for (auto& operand : node.operands) {
    const auto& part = forms[operand];
    if (!part.node || (part.row && form.row && part.row != form.row)) return {};
    if (part.row) form.row = part.row;
    operand = *part.node;
  }
  form.node = rows.insert(std::move(node));
  return form;
}

}  // namespace

std::optional<RowSplit> split_by_rows(const Stencil& stencil) {
  // Rows are handed over as int32 or as reals, and neither holds a wider integer.
  const auto is_wide = [](const ImageSpec& input) {
    return input.type == ElementType::int64 || input.type == ElementType::uint32;
  };
  if (stencil.dimensions != 2 || std::any_of(stencil.inputs.begin(), stencil.inputs.end(), is_wide))
    return std::nullopt;
  const auto graph = expand_medians(regroup_by_slice(stencil.graph, 1), true, 1);
  Graph rows;
  std::vector<RowForm> forms;
  std::map<NodeId, std::set<int>> rows_with_form;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const auto& form = forms.emplace_back(row_form(graph[id], forms, rows));
    if (form.row) rows_with_form[*form.node].insert(*form.row);
  }

  // What several rows compute alike becomes a read of the input with that form's number. Pruning
  // keeps only the last such value on each path.
  const auto columns = graph.rewritten([&](Graph& result, Node node, NodeId id) {
    const auto& form = forms[id];
    const bool fits = node.is_real || fits_32(node);
    if (!form.row || !fits || (node.op != Op::read && rows_with_form[*form.node].size() < 2))
      return result.insert(std::move(node));
    return result.insert({.op = Op::read,
                          .is_real = node.is_real,
                          .integer = *form.node,
                          .offset = {0, *form.row, 0},
                          .range = node.range});
  });

  RowSplit split{stencil, stencil};
  split.rows.outputs.clear();
  split.columns.inputs.clear();
  split.columns.graph = columns.rewritten([&](Graph& result, Node node, NodeId /*original*/) {
    if (node.op == Op::read) {
      const auto index =
          std::find(rows.results.begin(), rows.results.end(), node.integer) - rows.results.begin();
      if (index == std::ssize(rows.results)) {
        const auto type = node.is_real ? stencil.compute_type : ElementType::int32;
        rows.results.push_back(static_cast<NodeId>(node.integer));
        split.rows.outputs.push_back({"", type});
        split.columns.inputs.push_back({"", type});
      }
      node.integer = index;
    }
    return result.insert(std::move(node));
  });
  if (rows.results.empty() || rows.results.size() > max_row_values) return std::nullopt;
  split.rows.graph = rows.pruned();
  return split;
}

}  // namespace stenciltune::core
