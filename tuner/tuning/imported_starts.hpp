#pragma once

#include "store/store.hpp"

namespace stenciltune::core {

/// The fastest few points of each imported recording that has this space's parameters, taken in
/// turn. The recording whose `code_version` is `excluded` is left out.
std::vector<Point> imported_starts(const Store& store, const Space& space,
                                   const std::string& excluded = {});

}  // namespace stenciltune::core
