// The part of a stencil's language that keeps wide windows whole.
#include <algorithm>

#include "stencil/model/language.hpp"

namespace stenciltune::core {

bool StencilEnvironment::may_keep_whole(Fold fold, std::size_t count) {
  if (!WindowFinder::are_many(fold, count)) return false;
  has_met_long_list_ = true;
  return window_finder_.has_value();
}

std::vector<NodeId> StencilEnvironment::nodes_of(std::span<const Value> values) {
  spend(values.size());
  std::vector<NodeId> ids;
  ids.reserve(values.size());
  for (const auto& value : values) ids.push_back(node_of(value));
  return ids;
}

std::optional<Value> StencilEnvironment::whole_fold(const std::string& function,
                                                    std::span<const Value> arguments) {
  static const std::map<std::string, Fold> folds{{"sum", Fold::sum},
                                                 {"min", Fold::minimum},
                                                 {"max", Fold::maximum},
                                                 {"median", Fold::rank},
                                                 {"sorted", Fold::rank}};
  const auto fold = folds.find(function);
  const std::size_t most_arguments = function == "sum" ? 2 : 1;
  if (fold == folds.end() || arguments.empty() || arguments.size() > most_arguments ||
      !arguments[0].is_list())
    return std::nullopt;
  const auto is_node = [](const Value& item) { return item.is_symbol() && !Operand::in(item); };
  if (std::ranges::none_of(arguments[0].list(), is_node)) return std::nullopt;
  auto items = arguments[0].list();
  items.insert(items.begin(), arguments.begin() + 1, arguments.end());
  if (!std::ranges::all_of(items,
                           [&](const Value& item) { return item.is_number() || is_node(item); }) ||
      !may_keep_whole(fold->second, items.size()))
    return std::nullopt;
  const auto whole = window_finder_->fold_of(fold->second, nodes_of(items));
  if (!whole) return std::nullopt;
  if (fold->second != Fold::rank) return checked(*whole);
  const auto ranked = [&](std::int64_t rank) {
    auto node = stencil_.graph[*whole];
    node.integer = rank;
    return checked(stencil_.graph.insert(std::move(node)));
  };
  if (function == "median") return ranked(std::ssize(items) / 2);
  Value::List sorted;
  while (sorted.size() < items.size()) sorted.push_back(ranked(std::ssize(sorted)));
  return sorted;
}

std::optional<Value> StencilEnvironment::whole_correlation(Operand source,
                                                           const std::vector<Offset>& cells,
                                                           const Value::List& weights) {
  if (!may_keep_whole(Fold::weighted, cells.size())) return std::nullopt;
  const auto [x, y, z] = cells.front();
  read(source, {x, y, z});  // The furthest, which may be past the limit.
  const auto sum = window_finder_->correlation(node_of(read(source, {})), cells, nodes_of(weights));
  return sum ? std::optional(checked(*sum)) : std::nullopt;
}

std::optional<Value> StencilEnvironment::whole_separable(Operand source,
                                                         std::span<const Value> weights) {
  std::size_t count = 1;
  std::array<std::int64_t, 3> furthest{};
  for (std::size_t axis = 0; axis < weights.size(); ++axis) {
    count *= weights[axis].list().size();
    furthest[axis] = std::ssize(weights[axis].list()) / 2;
  }
  if (!may_keep_whole(Fold::weighted, count)) return std::nullopt;
  read(source, furthest);
  std::vector<std::vector<NodeId>> lines;
  for (const auto& line : weights) lines.push_back(nodes_of(line.list()));
  const auto sum = window_finder_->separable(node_of(read(source, {})), lines);
  return sum ? std::optional(checked(*sum)) : std::nullopt;
}

}  // namespace stenciltune::core
