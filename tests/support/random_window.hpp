#pragma once

#include "support/dice.hpp"

namespace stenciltune::core {

/// The text of a config that has one or two wide windows. It may be one that is rightly refused.
std::string random_wide_stencil(Dice& dice);

}  // namespace stenciltune::core
