#pragma once

#include "problem/problem.hpp"

namespace stenciltune::core {

/// What won the job `tuned`, reshaped where a smaller or less aligned job would make it slow. It
/// still has to be fitted. Only a stencil's parameters are understood well enough to change.
Configuration rescaled(const Problem& problem, const Configuration& winner, const Job& tuned,
                       const Job& job, const Gpu& gpu);

}  // namespace stenciltune::core
