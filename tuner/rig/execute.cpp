#include "rig/execute.hpp"

#include <algorithm>
#include <cstring>
#include <map>

namespace stenciltune::core {

void enqueue(const Kernels& kernels, const std::vector<Launch>& launches,
             std::span<const CUdeviceptr> buffers, const Stream& stream) {
  std::map<const Kernel*, std::uint32_t> most;  // One kernel can serve in several places.
  for (const auto& launch : launches) {
    auto& shared_bytes = most[kernels.at(launch.kernel).get()];
    shared_bytes = std::max(shared_bytes, launch.shared_bytes);
  }
  for (const auto& [kernel, shared_bytes] : most) kernel->allow_shared_bytes(shared_bytes);
  std::vector<CUfunction> functions;
  for (const auto& kernel : kernels) functions.push_back(kernel->function());
  enqueue(functions, launches, buffers, stream);
}

void enqueue(std::span<const CUfunction> functions, const std::vector<Launch>& launches,
             std::span<const CUdeviceptr> buffers, const Stream& stream) {
  const bool can_start_early = current_gpu_starts_early();
  for (const auto& launch : launches) {
    auto arguments = launch.arguments;
    std::vector<void*> pointers;
    for (auto& argument : arguments) {
      for (const auto& [position, buffer] : argument.addresses) {
        CUdeviceptr address = 0;
        std::memcpy(&address, &argument.bytes[position], sizeof address);
        address += buffers[buffer];
        std::memcpy(&argument.bytes[position], &address, sizeof address);
      }
      pointers.push_back(argument.bytes.data());
    }
    launch_kernel(functions[launch.kernel], launch.grid, launch.block, launch.shared_bytes,
                  stream.get(), pointers.data(), launch.starts_early && can_start_early);
  }
}

}  // namespace stenciltune::core
