#pragma once

#include <nanobind/nanobind.h>

namespace stenciltune::python {

void bind_grid(nanobind::module_& module);

}  // namespace stenciltune::python
