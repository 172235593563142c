#pragma once

#include "grid/machine.hpp"
#include "runtime/launcher.hpp"

namespace stenciltune::core {

/// Copies boxes of one channel in the current context. Within the GPU, and for short rows, it
/// launches a stencil that copies: the copy engines are slow to start, and take a time for each
/// row.
class BoxCopier {
 public:
  BoxCopier(const KernelCache& cache, Gpu gpu, int device);

  void enqueue(const BoxCopy& box, CUstream stream);

 private:
  const Launcher& launcher_for(const host::Extent& extent, int alignment);

  const KernelCache& cache_;
  Gpu gpu_;
  int device_;
  StencilProblem of_bytes_;
  StencilProblem of_words_;
  std::map<std::pair<host::Extent, int>, Launcher> launchers_;
};

}  // namespace stenciltune::core
