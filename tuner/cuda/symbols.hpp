#pragma once

#include <map>
#include <string>
#include <string_view>

namespace stenciltune::core {

/// The mangled symbols of a cubin's variables that are inside a namespace, by their bare names.
std::multimap<std::string, std::string> scoped_variables(std::string_view cubin);

}  // namespace stenciltune::core
