#include "rig/execute.hpp"

#include <cstring>

#include "cuda/nvrtc.hpp"
#include "problem/verdict.hpp"

namespace stenciltune::core {

void enqueue(const Kernel& kernel, const std::vector<Launch>& launches,
             std::span<const CUdeviceptr> buffers, const Stream& stream) {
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
    kernel.allow_shared_bytes(launch.shared_bytes);
    launch_kernel(kernel.function(), launch.grid, launch.block, launch.shared_bytes, stream.get(),
                  pointers.data());
  }
}

void run_on_gpu(int device, const Program& program, std::vector<Buffer>& buffers) {
  const auto binary = compile(program.source, describe_gpu(device).architecture);
  if (binary.cubin.empty())
    fail(ErrorKind::failed, "the kernel does not compile: {}", compile_failure(binary.log).reason);
  use_gpu(device);
  const Stream stream;
  const Kernel kernel(binary);
  std::vector<DeviceMemory> memory;
  std::vector<CUdeviceptr> addresses;
  for (const auto& buffer : buffers) {
    addresses.push_back(memory.emplace_back(buffer.bytes).address());
    stream.upload(addresses.back(), buffer.contents);
  }
  enqueue(kernel, program.launches, addresses, stream);
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    if (buffers[i].role == Role::output)
      buffers[i].contents = stream.download(addresses[i], buffers[i].bytes);
  }
}

}  // namespace stenciltune::core
