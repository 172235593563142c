#pragma once

#include "stencil/model/stencil.hpp"

namespace stenciltune::core {

/// Images of one scale that need of each other only their own cell, as a stencil with no stages.
struct Level {
  Stencil stencil;
  /// The program's images that are its inputs and its outputs, numbered as by `Stencil::image`.
  std::vector<int> sources;
  std::vector<int> results;
  std::vector<std::string> names;   ///< Of all the stages and outputs that it computes.
  std::vector<int> looked_up = {};  ///< Like `sources`, once it is on a grid.
};

/// The fewest levels that compute a stencil, each stage as late as it can be. The outputs come
/// last, with the margin.
std::vector<Level> split_into_levels(const Stencil& program);

}  // namespace stenciltune::core
