#include "tuning/load_problem.hpp"

#include "stencil/stencil_problem.hpp"

namespace stenciltune::core {

std::unique_ptr<Problem> load_problem(const Config& config, const Overrides& overrides) {
  return std::make_unique<StencilProblem>(config, overrides);
}

}  // namespace stenciltune::core
