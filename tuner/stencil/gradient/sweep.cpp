#include "stencil/gradient/sweep.hpp"

#include <algorithm>
#include <set>

namespace stenciltune::core {
namespace {

using Derivatives = std::map<NodeId, Derivative>;

struct Dependence {
  bool is_uniform = false;  ///< It is the same in every cell and channel.
  bool is_wanted = false;   ///< Something wanted has a derivative through it.
  bool has_reads = false;   ///< A read among those.
  bool is_filter = false;   ///< It is linear in those reads, with uniform weights.
};

class Sweeper {
 public:
  Sweeper(const Algebra& algebra, const std::vector<std::pair<NodeId, Derivative>>& seeds,
          const std::function<bool(const Node&)>& wanted)
      : algebra_(algebra), graph_(algebra.graph()) {
    for (const auto& seed : seeds) nodes_[seed.first];
    for (auto next = nodes_.end(); next != nodes_.begin();) {
      for (const auto operand : graph_[(--next)->first].operands) nodes_[operand];
    }
    for (auto& [id, dependence] : nodes_) dependence = dependence_of(graph_[id], wanted);
    for (const auto& [id, derivative] : seeds) pass_to(id, derivative, false);
  }

  Sweep run() {
    for (auto next = derivatives_.end(); next != derivatives_.begin();) {
      const auto [id, derivative] = *--next;
      visit(id, derivative);
    }
    for (const auto& [id, derivative] : Derivatives(of_filters_)) join_inner_filter(id, derivative);
    auto by_read = uses_of(of_reads_);
    auto by_filter = uses_of(of_filters_);
    sweep_.filters = std::move(stages_for(by_filter) < stages_for(by_read) ? by_filter : by_read);
    return std::move(sweep_);
  }

 private:
  bool is_linear_in(const Node& node, std::size_t operand) const {
    if (node.op == Op::add || node.op == Op::subtract || node.op == Op::negate || operand == 2)
      return node.op != Op::select && node.op != Op::median;
    return (node.op == Op::multiply || node.op == Op::fma ||
            (node.op == Op::divide && operand == 0)) &&
           nodes_.at(node.operands[1 - operand]).is_uniform;
  }

  Dependence dependence_of(const Node& node, const std::function<bool(const Node&)>& wanted) {
    const bool is_read = node.op == Op::read;
    Dependence own{!is_read && (node.op != Op::coordinate || node.is(Coordinate::step)),
                   node.is_real && wanted(node)};
    own.has_reads = own.is_wanted && is_read;
    own.is_filter = true;
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      const auto& operand = nodes_.at(node.operands[i]);
      own.is_uniform = own.is_uniform && operand.is_uniform;
      own.is_wanted = own.is_wanted || operand.is_wanted;
      own.has_reads = own.has_reads || operand.has_reads;
      if (operand.has_reads && !(operand.is_filter && is_linear_in(node, i))) own.is_filter = false;
    }
    own.is_filter = own.is_filter && own.has_reads;
    const auto jump = own.is_wanted ? name_of_jump(node) : "";
    if (sweep_.jump.empty()) sweep_.jump = jump;
    return jump.empty() ? own : Dependence{own.is_uniform};
  }

  void add_to(Derivatives& all, NodeId id, const Derivative& derivative) const {
    const auto [entry, is_new] = all.try_emplace(id, derivative);
    if (!is_new) entry->second = sum_of(algebra_, entry->second, derivative);
  }

  void pass_to(NodeId id, const Derivative& derivative, bool is_within_filter) {
    if (!nodes_.at(id).is_wanted) return;
    add_to(derivatives_, id, derivative);
    if (nodes_.at(id).is_filter && !is_within_filter) add_to(of_filters_, id, derivative);
  }

  void add_to_argument(const Node& node, int item, const Derivative& derivative) {
    const std::pair element{static_cast<int>(node.integer), node.offset[0] + item};
    auto& total = sweep_.arguments.try_emplace(element, algebra_.zero()).first->second;
    total = algebra_.sum(total, value_of(algebra_, derivative));
  }

  void visit(NodeId id, const Derivative& derivative) {
    const auto node = graph_[id];
    if (node.op == Op::read) return add_to(of_reads_, id, derivative);
    if (node.op == Op::argument) return add_to_argument(node, 0, derivative);
    if (node.op == Op::argument_item) {
      const auto low = graph_.apply(Op::maximum, {node.operands[0], graph_.integer(0)});
      const auto index = graph_.apply(Op::minimum, {low, graph_.integer(node.offset[1] - 1)});
      for (int item = 0; item < node.offset[1]; ++item) {
        const auto is_it = graph_.apply(Op::equal, {index, graph_.integer(item)});
        add_to_argument(node, item, {derivative.value, algebra_.both(derivative.is_live, is_it)});
      }
      return;
    }
    const auto shares = operand_derivatives(algebra_, id, derivative);
    for (std::size_t i = 0; i < shares.size(); ++i)
      pass_to(node.operands[i], shares[i], nodes_.at(id).is_filter);
  }

  /// A filter that only scales or shifts another with a derivative of its own adds to that one.
  void join_inner_filter(NodeId outer, Derivative derivative) {
    for (auto id = outer; id == outer || !of_filters_.contains(id);) {
      const auto operands = graph_[id].operands;
      const auto has_reads = [&](NodeId operand) { return nodes_.at(operand).has_reads; };
      if (std::ranges::count_if(operands, has_reads) != 1) return;
      const auto inner = std::ranges::find_if(operands, has_reads);
      derivative = operand_derivatives(algebra_, id, derivative)[inner - operands.begin()];
      id = *inner;
      if (of_filters_.contains(id)) {
        add_to(of_filters_, id, derivative);
        of_filters_.erase(outer);
      }
    }
  }

  /// Those of the sum of `roots`, by image and channel.
  std::map<std::pair<int, int>, Filter> filters_in(const std::vector<NodeId>& roots) const {
    std::map<NodeId, std::vector<NodeId>> weights;
    for (const auto id : roots) weights[id];
    std::map<std::pair<int, int>, Filter> filters;
    for (auto next = weights.end(); next != weights.begin();) {
      const auto& [id, factors] = *--next;
      const auto node = graph_[id];
      if (node.op == Op::read) {
        filters[{node.integer, node.channel}][node.offset] = factors;
        continue;
      }
      const auto shares = operand_derivatives(algebra_, id, {algebra_.one(), algebra_.always()});
      for (std::size_t i = 0; i < shares.size(); ++i) {
        if (!nodes_.at(node.operands[i]).has_reads) continue;
        auto longer = factors;
        // A weight of 1 counts too, so that every row of a separable filter has a factor.
        if (node.op != Op::add && !(node.op == Op::fma && i == 2))
          longer.push_back(shares[i].value);
        add_term(algebra_, weights, node.operands[i], longer);
      }
    }
    return filters;
  }

  std::vector<FilterUse> uses_of(const Derivatives& derivatives) const {
    std::map<NodeId, std::vector<NodeId>> alike;
    for (const auto& [id, derivative] : derivatives)
      alike[value_of(algebra_, derivative)].push_back(id);
    std::vector<FilterUse> uses;
    for (const auto& [derivative, roots] : alike) {
      for (auto& [source, filter] : filters_in(roots))
        uses.push_back({derivative, source.first, source.second, std::move(filter)});
    }
    return uses;
  }

  static std::size_t stages_for(const std::vector<FilterUse>& uses) {
    std::set<NodeId> shared;
    for (const auto& use : uses) {
      if (use.filter.size() > 1 || !use.filter.contains({})) shared.insert(use.derivative);
    }
    return shared.size();
  }

  const Algebra& algebra_;
  Graph& graph_;
  std::map<NodeId, Dependence> nodes_;
  Derivatives derivatives_;
  Derivatives of_reads_;
  Derivatives of_filters_;  ///< Only what comes from outside any filter.
  Sweep sweep_;
};

}  // namespace

Sweep sweep_back(const Algebra& algebra, const std::vector<std::pair<NodeId, Derivative>>& seeds,
                 const std::function<bool(const Node&)>& wanted) {
  return Sweeper(algebra, seeds, wanted).run();
}

}  // namespace stenciltune::core
