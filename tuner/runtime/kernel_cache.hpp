#pragma once

#include "base/files.hpp"
#include "cuda/driver.hpp"
#include "cuda/gpu.hpp"
#include "cuda/source.hpp"

namespace stenciltune::core {

/// Compiled kernels, in a folder that many processes may share. An entry that is damaged, or a
/// folder that cannot be written, costs only a compilation.
class KernelCache {
 public:
  /// An empty folder means `STENCILTUNE_KERNEL_CACHE`, or else one in the XDG cache folder.
  explicit KernelCache(Path folder = {});

  /// From the disk, or else compiled and put there.
  Binary binary(const Source& source, int architecture) const;

  /// The kernel, for any context on that GPU. It stays loaded for the life of the process, since
  /// queued work or a captured graph may refer to it for as long.
  CUkernel kernel(const Source& source, const Gpu& gpu, int device,
                  std::uint32_t shared_bytes) const;

 private:
  Binary compile_and_keep(const Source& source, int architecture) const;

  Path folder_;
};

}  // namespace stenciltune::core
