#pragma once

#include <string>

#include "support/dice.hpp"

namespace stenciltune::core {

/// An image in a random config, and the keys that give it its shape.
struct RandomImage {
  std::string name;
  std::string type;
  int channels = 1;
  bool is_planar = false;
  int scale = 0;
  std::string axes = {};

  std::string keys(bool has_layout) const;
};

/// Draws the shapes of one config's images. Each config mixes only some kinds, so that the kernels
/// which need the others alike get their turn too.
class RandomShapes {
 public:
  /// Unless `are_mixed`, all images have one size and one count of channels.
  RandomShapes(Dice& dice, bool are_mixed, bool is_3d);

  /// The stencil's.
  int channels() const { return channels_; }
  bool has_scales() const { return mixes_scales_; }
  bool mixes_channels() const { return mixes_channels_; }

  RandomImage input(std::string name, std::string type, bool is_first);
  RandomImage computed(std::string name, std::string type);

 private:
  Dice& dice_;
  bool is_3d_;
  bool mixes_channels_;
  bool mixes_scales_;
  bool mixes_axes_;
  bool is_planar_;
  int channels_;
  int last_scale_ = 0;
};

}  // namespace stenciltune::core
