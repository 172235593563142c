#pragma once

#include "python/launch.hpp"

namespace stenciltune::python {

/// Keeps a launch for the XLA programs whose attribute `launch` is `key`. They may outlive every
/// Python object, so it stays for good.
void keep_for_xla(const std::string& key, PlannedLaunch launch, Numbers numbers);

/// Handlers of XLA's foreign function interface. The call's operands and results are the launch's
/// arrays.
void* xla_gpu_handler();
void* xla_cpu_handler();

}  // namespace stenciltune::python
