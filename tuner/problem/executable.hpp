#pragma once

#include "problem/verdict.hpp"
#include "problem/workload.hpp"

namespace stenciltune::core {

/// A compiled program: its kernels, and their launches on the buffers of one workload.
struct Executable {
  std::vector<Binary> binaries;
  std::vector<Launch> launches;

  /// Whether all its kernels have compiled.
  Verdict verdict() const;
  std::string code_hash() const;
  /// Those of the slowest kernel.
  double compile_seconds() const;
  /// The most that any kernel takes, with the shared memory that its launches ask for.
  Resources resources() const;
  /// One kernel, with its own launches.
  Executable part(std::uint32_t kernel) const;
};

}  // namespace stenciltune::core
