#pragma once

#include <string>

#include "stencil/schedule/group.hpp"

namespace stenciltune::core {

/// The initializer of a `Footprint`.
std::string footprint_text(const Stencil& stencil, const Box& box, int elements = 1);

/// The struct `KernelArguments`.
std::string arguments_text(const Stencil& stencil);

/// The struct by which a group describes itself to the templates, with its functors.
std::string stencil_text(std::string_view name, const Group& group, const Policy& policy);

/// A struct for each image that a kernel gathers from.
std::string looked_up_text(const Stencil& stencil);

}  // namespace stenciltune::core
