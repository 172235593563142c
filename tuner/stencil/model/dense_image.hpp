#pragma once

#include <string>

#include "stencil/model/arithmetic.hpp"
#include "stencil/model/stencil.hpp"

namespace stenciltune::core {

/// A dense image's bytes, in the order of its `.npy` file.
using Pixels = std::string;

/// The index in [0, count) that a read finds, or -1 where it finds a constant.
std::int64_t through_border(Sides sides, std::int64_t index, std::int64_t count);

/// Finds the elements of an image in its `Pixels`, in a job of one size.
class DenseImage {
 public:
  /// A reduction counts as the image of its terms.
  DenseImage(const ImageSpec& spec, const Size& job);

  const ImageSpec& spec() const { return *spec_; }
  const Cell& extent() const { return extent_; }
  std::size_t bytes() const;
  /// In bytes. Of an image of one channel, any channel is that one.
  std::size_t offset_of(const Cell& cell, int channel) const;

  /// What `node` finds there, through the border.
  Scalar read(const Pixels& pixels, const Node& node, Cell cell, int channel,
              ElementType compute_type) const;
  void store(Pixels& pixels, const Node& node, Scalar value, const Cell& cell, int channel) const;

 private:
  const ImageSpec* spec_;
  Cell extent_;
};

/// Of an argument, or of an item of one or of a constant list.
double given_value(const Stencil& stencil, std::span<const Argument> arguments, const Node& node,
                   std::int64_t index);

}  // namespace stenciltune::core
