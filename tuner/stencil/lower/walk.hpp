#pragma once

#include <functional>
#include <vector>

#include "stencil/lower/lanes.hpp"
#include "stencil/lower/lowering.hpp"
#include "stencil/model/arithmetic.hpp"

namespace stenciltune::core {

/// The value of a read, an argument or a coordinate, for the cell that is being computed. That of
/// a look-up, for the place that it reads.
using Leaves = std::function<double(const Node&, const Cell&)>;

/// What a template is given to run.
struct Form {
  const Stencil& stencil;
  const Graph& graph;
  const Windows& windows;
  std::vector<Holding> holdings = {};  ///< Empty where lanes are not packed.
};

/// The results of `count` cells from `first` on, as a thread computes them: it warms up, reads only
/// what its windows hold, and carries values from cell to cell. Throws where a result needs more
/// than that, or an integer leaves the range that its type was chosen by.
std::vector<std::vector<Scalar>> walk(const Form& form, const Leaves& leaves, Cell first,
                                      int count);

}  // namespace stenciltune::core
