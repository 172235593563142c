#pragma once

#include <dlfcn.h>

#include "base/error.hpp"

namespace stenciltune::core {

/// The function `name` of a library that `dlopen` has opened.
template <class Function>
Function* function_in(void* library, const char* name) {
  void* address = dlsym(library, name);
  if (address == nullptr)
    fail(ErrorKind::unavailable, "CUDA is too old: it has no {}; 12.4 or later is needed", name);
  return reinterpret_cast<Function*>(address);
}

}  // namespace stenciltune::core

// In two steps, so that the versioned name behind one of CUDA's macros is the one looked up.
#define STENCILTUNE_TEXT_OF(name) #name
// NOLINTBEGIN(bugprone-macro-parentheses): it is a declaration.
/// Declares a member that points to the function of the same name in the member `library`.
#define STENCILTUNE_IMPORT(name) \
  decltype(::name)* name = function_in<decltype(::name)>(library, STENCILTUNE_TEXT_OF(name))
// NOLINTEND(bugprone-macro-parentheses)
