#pragma once

#include "stencil/codegen/kernel_source.hpp"

namespace stenciltune::core {

/// For a group that has a wide window.
KernelText wide_kernel_text(const Group& group, const Policy& policy,
                            const std::string& register_limit);

}  // namespace stenciltune::core
