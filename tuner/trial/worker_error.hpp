#pragma once

#include <stenciltune/error.hpp>

namespace stenciltune::core {

/// The worker could not do as it was asked, as when the GPU is full. It says nothing of a kernel.
class WorkerError : public Error {
 public:
  using Error::Error;
};

}  // namespace stenciltune::core
