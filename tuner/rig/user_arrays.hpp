#pragma once

#include "cuda/device.hpp"
#include "problem/verdict.hpp"

namespace stenciltune::core {

/// The source of the kernels that `UserArrayKernels` launches.
Source user_array_source();

/// Fills and compares the arrays of a user's own kernel.
class UserArrayKernels {
 public:
  UserArrayKernels(const Gpu& gpu, const Stream& stream);

  void fill(CUdeviceptr data, std::uint64_t bytes, NumberFormat format, const Fill& fill) const;

  /// An output between its guard bands, as a kernel left it and as it should be.
  struct Comparison {
    CUdeviceptr got;
    CUdeviceptr expected;
    std::uint64_t guard_bytes;  ///< Before the array.
    std::uint64_t total_bytes;
  };
  Verdict compare(const Workload& workload, const Buffer& buffer, const UserArray& array,
                  const Comparison& comparison) const;

 private:
  template <class... Arguments>
  void launch(const char* name, Arguments... arguments) const;

  const Stream& stream_;
  Kernel kernels_;
  std::uint32_t blocks_;
  DeviceMemory tally_;
};

/// Copies an array to each `__constant__` variable of a name. A configuration may compile with
/// none.
void copy_to_symbol(const Kernel& kernel, const std::string& symbol, CUdeviceptr data,
                    std::uint64_t bytes, const Stream& stream);

/// Throws a `CudaError` if the kernel takes more arguments than the launch has, or other sizes.
void check_arguments(const Kernel& kernel, const Launch& launch);

}  // namespace stenciltune::core
