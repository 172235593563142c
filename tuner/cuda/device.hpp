#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cuda/driver.hpp"
#include "cuda/gpu.hpp"
#include "cuda/source.hpp"

namespace stenciltune::core {

int gpu_count();
/// Whether there is one, with a driver.
bool has_gpu();
Gpu describe_gpu(int ordinal);
/// Makes the GPU's primary context current on this thread, for the life of the process.
void use_gpu(int ordinal);

struct Release {
  void operator()(char* memory) const;
  void operator()(CUmodule module) const;
  void operator()(CUstream stream) const;
  void operator()(CUevent event) const;
  void operator()(CUgraph graph) const;
  void operator()(CUgraphExec graph) const;
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

class DeviceMemory {
 public:
  DeviceMemory() = default;
  explicit DeviceMemory(std::uint64_t bytes);

  CUdeviceptr address() const { return reinterpret_cast<CUdeviceptr>(memory_.get()); }
  std::uint64_t size() const { return size_; }

 private:
  Owned<char*> memory_;
  std::uint64_t size_ = 0;
};

/// A kernel, loaded in the current context.
class Kernel {
 public:
  explicit Kernel(const Binary& binary) : Kernel(binary.cubin, binary.entry) {}
  Kernel(const std::string& cubin, const std::string& entry);

  CUmodule module() const { return module_.get(); }
  CUfunction function() const { return function_; }
  /// Needed before a launch with more than 48 KiB of dynamic shared memory.
  void allow_shared_bytes(std::uint32_t bytes) const;
  /// The symbols that a variable of this name can have: its own, then those in namespaces.
  std::vector<std::string> symbols_for(const std::string& variable) const;

 private:
  Owned<CUmodule> module_;
  CUfunction function_ = nullptr;
  std::multimap<std::string, std::string> scoped_variables_;
};

bool current_gpu_starts_early();
/// A kernel that `starts_early` must wait by itself for the launch before, on a GPU that can.
void launch_kernel(CUfunction function, const Dim3& grid, const Dim3& block,
                   std::uint32_t shared_bytes, CUstream stream, void** arguments,
                   bool starts_early = false);

class Stream {
 public:
  Stream();

  CUstream get() const { return stream_.get(); }
  void wait() const;
  void upload(CUdeviceptr to, std::string_view bytes) const;
  std::string download(CUdeviceptr from, std::uint64_t bytes) const;
  void copy(CUdeviceptr to, CUdeviceptr from, std::uint64_t bytes) const;
  void fill(CUdeviceptr to, unsigned char byte, std::uint64_t bytes) const;
  /// What `enqueue` puts on this stream, as a graph that is ready to launch.
  Owned<CUgraphExec> capture(const std::function<void()>& enqueue) const;

 private:
  Owned<CUstream> stream_;
};

Owned<CUevent> make_event();

}  // namespace stenciltune::core
