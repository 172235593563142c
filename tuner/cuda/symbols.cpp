#include "cuda/symbols.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <set>

namespace stenciltune::core {

std::multimap<std::string, std::string> scoped_variables(std::string_view cubin) {
  // The driver cannot list a module's variables, so they are read from its string tables.
  constexpr std::string_view opening = "_ZN";
  std::set<std::string> symbols;
  for (auto at = cubin.find(opening); at != cubin.npos; at = cubin.find(opening, at + 1)) {
    if (at == 0 || cubin[at - 1] != '\0') continue;
    const auto rest = cubin.substr(at);
    symbols.emplace(rest.substr(0, rest.find('\0')));
  }
  std::multimap<std::string, std::string> variables;
  for (const auto& symbol : symbols) {
    const std::unique_ptr<char, decltype(&std::free)> text(
        abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
    const std::string_view name = text ? text.get() : "";
    const auto bare = name.substr(name.rfind(':') + 1);
    const bool is_function = bare.find(')') != bare.npos;
    if (!bare.empty() && !is_function) variables.emplace(bare, symbol);
  }
  return variables;
}

}  // namespace stenciltune::core
