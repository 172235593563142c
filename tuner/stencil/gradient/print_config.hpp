#pragma once

#include <string>

#include "stencil/model/stencil.hpp"

namespace stenciltune::core {

/// As a config's `Op`. It is empty for none.
std::string to_string(Reduction reduction);

/// A config that computes the same bits, with the images and arguments in the same order. Every
/// image states its channels. A name that is taken gets underscores.
std::string print_config(const Stencil& stencil, const std::string& name);

}  // namespace stenciltune::core
