#pragma once

#include "t1/specification.hpp"

namespace stenciltune::core {

/// Refuses a size other than the file's own if a number in the file or the kernel looks as if it
/// should change with the size, and cannot. Tuning would else time or overrun the wrong arrays.
void check_resizable(const Specification& specification, const Size& size);

}  // namespace stenciltune::core
