#pragma once

#include "stencil/gradient/algebra.hpp"
#include "stencil/model/stencil.hpp"

namespace stenciltune::core {

/// A node that stands for an image: its value at each cell and channel.
struct ImageValue {
  NodeId node;
  int channels = 1;
  Scale scale = {};
};

/// A program that is being made from another. All its expressions share one graph.
class Workshop {
 public:
  /// It starts with the other's inputs, `more_inputs` and its stages, and computes every cell.
  Workshop(const Stencil& from, const std::vector<ImageSpec>& more_inputs);
  Workshop(const Workshop&) = delete;
  Workshop& operator=(const Workshop&) = delete;

  const Algebra& algebra() const { return algebra_; }
  const ImageSpec& image(int index) const { return made_.image(index); }
  /// Here, of the other's input or stage.
  int index_of(int image) const { return image < old_inputs_ ? image : image + new_inputs_; }
  /// The results of one of the other's graphs.
  std::vector<NodeId> copied(const Graph& graph);

  NodeId read(int image, Offset offset = {}, int channel = own_channel);
  NodeId new_argument(const std::string& name);
  /// Its value in one channel, whichever is being computed.
  NodeId in_channel(NodeId id, int channel);
  /// Whether this box around the cell is inside the image, on the other's interior axes.
  NodeId is_inside(const Box& box);

  /// An image with these values, one for all channels or one for each, for other cells to read.
  int stored(const std::vector<NodeId>& values, int channels, const Scale& scale,
             const std::array<Sides, 3>& borders);
  ImageValue summed_over_channels(const ImageValue& value);
  /// The transpose of reading an image of that scale: each value goes to the cell that it read.
  ImageValue moved_to(ImageValue value, const Scale& scale);

  void add_output(ImageSpec output, const std::vector<NodeId>& results);
  void add_sum(const std::string& name, const ImageValue& terms);
  /// With the outputs that were added since the last call.
  Stencil take_program();

 private:
  int stored(const ImageValue& value);

  Stencil made_;
  std::array<bool, 3> is_interior_;
  int old_inputs_;
  int new_inputs_;
  Algebra algebra_{made_.graph};
  std::map<std::tuple<std::vector<NodeId>, int, Scale, std::string>, int> stored_;
  std::map<std::pair<NodeId, int>, NodeId> in_channel_;
};

}  // namespace stenciltune::core
