#pragma once

#include <set>

#include "expr/environment.hpp"
#include "stencil/model/window_finder.hpp"

namespace stenciltune::core {

enum class WideWindows { unrolled, whole };

/// The names and functions of a stencil's expressions. Evaluating in it builds `stencil.graph`.
class StencilEnvironment : public Environment {
 public:
  /// Each stage raises the limits on work and nodes.
  StencilEnvironment(Stencil& stencil, int stage_count, WideWindows form);

  std::optional<Value> lookup(const std::string& name) override;
  std::optional<Value> call(const std::string& name, std::span<const Value> arguments) override;
  std::optional<Value> call_value(const Value& callee, std::span<const Value> arguments) override;
  Value item(const Value& items, const Value& index) override;
  std::vector<std::string> names() const override;

  static std::vector<std::string> function_names();

  /// Makes the last of the stencil's arguments known.
  void define_last_argument();
  /// Makes the last of the stencil's inputs or stages known. `range` is that of an integer one.
  void define_last_image(Range range);
  /// So that a read of it gets its own message.
  void note_output(const std::string& name) { output_names_.insert(name); }
  NodeId node_of(const Value& value);
  /// Whether it has met a list that may be a wide window.
  bool has_met_long_list() const { return has_met_long_list_; }
  /// Refuses a graph that is past the limit.
  void check_node_count(NodeId count) const;

 protected:
  Value apply_to_symbols(Operator op, std::span<const Value> operands) override;

 private:
  /// An image, or one channel of it, as a value.
  struct Operand {
    int image;
    int channel = own_channel;

    /// Nodes count up from 0, and these down from -1.
    Symbol symbol() const { return {-1 - image * (max_channels + 1) - (channel - own_channel)}; }
    static std::optional<Operand> in(const Value& value);
  };

  Value made(Op op, std::span<const Value> operands);
  Value made(Op op, std::initializer_list<Value> operands) { return made(op, std::span(operands)); }
  Value checked(NodeId id);
  Value power(const Value& base, const Value& exponent);

  Value math_function(Op op, std::span<const Value> arguments);
  /// `count` items of the sorted values, from `first_rank` on.
  Value::List ranked(const std::string& function, std::span<const Value> values,
                     std::size_t first_rank, std::size_t count);

  // In language_reads.cpp.
  std::optional<Value> call_on_image(const std::string& name, std::span<const Value> arguments);
  int image_named(const std::string& name) const;
  Operand image_of(const Value& name) const;
  Value read(Operand source, std::array<std::int64_t, 3> offset);
  Value weighted_sum(const Value::List& weights, const Value::List& terms);
  Value correlate(Operand source, const Value& weights);
  Value separable(Operand source, std::span<const Value> weights,
                  std::array<std::int64_t, 3> offset);
  Value window(Operand source, std::span<const Value> extents);
  /// A bool input's byte may hold anything.
  Value loaded(Node node, int image);

  // In language_windows.cpp. Each is empty unless it keeps a window whole.
  std::optional<Value> whole_fold(const std::string& function, std::span<const Value> arguments);
  std::optional<Value> whole_correlation(Operand source, const std::vector<Offset>& cells,
                                         const Value::List& weights);
  std::optional<Value> whole_separable(Operand source, std::span<const Value> weights);
  /// False where windows are unrolled.
  bool may_keep_whole(Fold fold, std::size_t count);
  std::vector<NodeId> nodes_of(std::span<const Value> values);

  // In language_items.cpp.
  Value channel_of(Operand source, const Value& index);
  NodeId index_node(const Value& index);
  Value item_by_data(std::span<const Value> items, NodeId index);
  std::optional<Node> look_up_in(std::span<const Value> items);
  Value selected(std::span<const Value> items, std::int64_t first, NodeId index);

  Stencil& stencil_;
  std::size_t max_nodes_;
  std::optional<WindowFinder> window_finder_;
  bool has_met_long_list_ = false;
  std::vector<Node> reads_;  ///< Of each image's own cell.
  std::set<std::string> output_names_;
  std::size_t median_values_ = 0;  ///< Over all distinct medians.
};

}  // namespace stenciltune::core
