#include "tuning/load_problem.hpp"

#include "stencil/stencil_problem.hpp"
#include "t1/kernel_problem.hpp"

namespace stenciltune::core {

namespace {

/// A stencil whose results say which channels its caller chose.
class StencilWithChannels : public StencilProblem {
 public:
  using StencilProblem::StencilProblem;

  ProblemIdentity identity() const override {
    auto identity = StencilProblem::identity();
    identity.channels = stencil().channels;
    return identity;
  }
};

}  // namespace

std::unique_ptr<Problem> load_problem(const Config& config, const Overrides& overrides,
                                      const Checking& checking) {
  if (config.root().find("KernelSpecification")) {
    if (config.root().find("Stencil"))
      config.root().reject("it has both a Stencil and a KernelSpecification; keep one");
    return std::make_unique<KernelProblem>(config, overrides, checking);
  }
  if (overrides.channels) return std::make_unique<StencilWithChannels>(config, overrides);
  return std::make_unique<StencilProblem>(config, overrides);
}

}  // namespace stenciltune::core
