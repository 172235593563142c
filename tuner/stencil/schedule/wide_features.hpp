#pragma once

#include "stencil/schedule/cost_features.hpp"

namespace stenciltune::core {

/// What the cost model knows of the microseconds that a kernel with a wide window takes. After a
/// change here, run `bench/cost_model/fit.py`.
Guess wide_time_guess(const Group& group, const Policy& policy, const Gpu& gpu, const Job& job);

double wide_compile_seconds(const Group& group, const Policy& policy);

}  // namespace stenciltune::core
