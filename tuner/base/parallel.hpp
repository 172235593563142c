#pragma once

#include <cstddef>
#include <functional>

namespace stenciltune::core {

/// Calls `work(0)` to `work(count - 1)` on all cores. The first exception ends it, and is rethrown.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace stenciltune::core
