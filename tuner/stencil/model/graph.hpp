#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "base/element.hpp"
#include "stencil/model/wide_window.hpp"

namespace stenciltune::core {

inline constexpr std::size_t max_graph_nodes = 20'000;
inline constexpr int max_channels = 64;
inline constexpr int max_steps = 1'000'000'000;

using NodeId = int;

/// The numbers are part of a stencil's identity in the store: add at the end only.
enum class Op {
  constant,    ///< `integer`, or `number` if it is real
  read,        ///< Image `integer` at `offset`, in `channel`
  argument,    ///< Argument `integer`, element `offset[0]`
  coordinate,  ///< The `Coordinate` in `integer`
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  modulo,
  shift_right,  ///< By a constant
  bit_and,
  bit_or,
  bit_xor,
  less,
  less_equal,
  equal,
  not_equal,
  minimum,
  maximum,
  negate,
  absolute,
  to_real,
  select,  ///< Of an integer condition and two values
  fma,
  sqrt,
  exp,
  log,
  floor,
  round,
  median,    ///< The sorted values' item at half their count plus `integer`
  previous,  ///< The operand's value in the cell before, along a thread's walk
  scale,  ///< A product of two numbers that are not negative and fits 32 bits, shifted right by 16
  sin,
  cos,
  tanh,
  atan2,
  trunc,
  to_integer,  ///< Of a whole real. It saturates to 32 bits, and takes NaN as 0
  // These read at the index or place that their operands give.
  table_item,     ///< Of input `integer`
  constant_item,  ///< Of constant list `integer`
  argument_item,  ///< Of the `offset[1]` elements of argument `integer` from `offset[0]` on
  gather,         ///< Image `integer` at x, y and z, in `channel`
  /// Its `window`'s fold of what the operand, its term, is at each of that window's cells. A rank
  /// is `integer`. In a lowered level it has no operand, and the term is a graph of its own.
  wide,
};

/// The fine extents are those of an image with twice the scale of a kernel's grid.
enum class Coordinate {
  x,
  y,
  z,
  width,
  height,
  depth,
  step,
  channel,
  fine_width,
  fine_height,
  fine_depth
};
/// The first ones, which a `Let` hides only from those after it.
inline constexpr std::array coordinate_names{"x", "y", "z", "width", "height", "depth", "step"};

/// The values that an integer node can take.
struct Range {
  std::int64_t low = 0;
  std::int64_t high = 0;

  bool within(std::int64_t least, std::int64_t most) const { return low >= least && high <= most; }
};

Range range_of(Coordinate coordinate);

/// The channel that is being computed, or the only one.
inline constexpr int own_channel = -1;

/// A value for each cell: an exact integer, or a real in the stencil's compute type.
struct Node {
  Op op = Op::constant;
  bool is_real = false;
  std::vector<NodeId> operands = {};
  std::int64_t integer = 0;
  double number = 0;
  Offset offset = {};
  Range range = {};
  int channel = own_channel;
  std::shared_ptr<const WideWindow> window = {};  ///< Equal ones are one object.

  bool is(Coordinate coordinate) const {
    return op == Op::coordinate && static_cast<Coordinate>(integer) == coordinate;
  }
};

/// What a stencil computes. Equal nodes are one node, and operands come before their users.
class Graph {
 public:
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  NodeId size() const { return static_cast<NodeId>(nodes_.size()); }

  /// Adds a node as it stands.
  NodeId insert(Node node);
  NodeId integer(std::int64_t value);
  NodeId real(double value);
  NodeId coordinate(Coordinate which);
  /// Works out the type and range, converting integer operands where a real is needed. Refuses
  /// an integer that could pass 64 bits.
  NodeId apply(Op op, std::vector<NodeId> operands);
  NodeId as_real(NodeId id);

  /// Tells the graph that a node's values lie in `range`, which its operands' do not show.
  NodeId narrowed(NodeId id, Range range);

  /// A new graph, pruned, with `rewrite(result, node, id)` for each node. It gets the node with
  /// its operands already replaced, and returns its replacement.
  Graph rewritten(const std::function<NodeId(Graph&, Node, NodeId)>& rewrite) const;
  /// The same results without the nodes that none of them uses.
  Graph pruned() const { return part_for(results); }
  /// A graph with these results, and only the nodes that they use.
  Graph part_for(const std::vector<NodeId>& wanted) const;

  std::vector<NodeId> results;  ///< Those of each output in turn.

 private:
  using Key = std::tuple<Op, bool, std::vector<NodeId>, std::int64_t, std::uint64_t, Offset, int,
                         const WideWindow*>;

  std::vector<Node> nodes_;
  std::map<Key, NodeId> ids_;
};

inline bool fits_32(const Node& node) {
  return node.range.within(lowest(ElementType::int32), highest(ElementType::int32));
}

inline bool is_comparison(Op op) { return op >= Op::less && op <= Op::not_equal; }

inline bool is_look_up(Op op) { return op >= Op::table_item && op <= Op::gather; }

/// Its nodes, as text that is equal where they are. Identities are made of it.
std::string text_of(const Graph& graph);

/// The first node that is a wide window, if any is.
std::optional<NodeId> find_wide_window(const Graph& graph);
/// About its nodes, once its medians are networks of comparisons.
std::int64_t bulk_of(const Graph& graph, ElementType compute_type);

/// The box around the reads of each image that is read, at all cells of any wide windows.
std::map<int, Box> boxes_by_image(const Graph& graph);

/// The box around the reads that `counts`, if there are any.
std::optional<Box> box_of(const Graph& graph, const std::function<bool(const Node&)>& counts);

/// The box around the reads of one input, or of all if `input` is negative. It is the origin
/// alone if there are none.
Box box_of_reads(const Graph& graph, int input = -1);

}  // namespace stenciltune::core
