#pragma once

#include <optional>

#include "cuda/driver.hpp"

namespace stenciltune::core {

/// The driver's functions for working in a caller's context.
struct ContextDriver {
  void* library = driver().library;
  STENCILTUNE_IMPORT(cuCtxPushCurrent);
  STENCILTUNE_IMPORT(cuCtxPopCurrent);
  STENCILTUNE_IMPORT(cuPointerGetAttributes);
  STENCILTUNE_IMPORT(cuStreamIsCapturing);
  STENCILTUNE_IMPORT(cuThreadExchangeStreamCaptureMode);
  STENCILTUNE_IMPORT(cuMemAllocAsync);
  STENCILTUNE_IMPORT(cuMemFreeAsync);
  STENCILTUNE_IMPORT(cuLibraryLoadData);
  STENCILTUNE_IMPORT(cuLibraryGetKernel);
  STENCILTUNE_IMPORT(cuKernelGetFunction);
  STENCILTUNE_IMPORT(cuKernelSetAttribute);
  STENCILTUNE_IMPORT(cuCtxGetStreamPriorityRange);
  STENCILTUNE_IMPORT(cuStreamCreateWithPriority);
  STENCILTUNE_IMPORT(cuStreamWaitEvent);
  STENCILTUNE_IMPORT(cuMemAllocHost);
  STENCILTUNE_IMPORT(cuMemFreeHost);
  STENCILTUNE_IMPORT(cuMemcpyAsync);
  STENCILTUNE_IMPORT(cuMemcpy3DAsync);
  STENCILTUNE_IMPORT(cuDeviceGetPCIBusId);
};
const ContextDriver& context_driver();

/// The GPU of this thread's context, if it has one.
std::optional<int> current_device();

struct MemoryKind {
  bool is_known = false;      ///< CUDA has allocated or registered it.
  std::optional<int> device;  ///< Empty for managed and pinned memory, which any GPU can reach.
};
MemoryKind kind_of_memory(std::uint64_t address);

/// What a graph allocates while it is captured is unknown to CUDA until the graph runs.
bool may_belong_to_graph(std::uint64_t address, CUstream stream);

/// Memory that the work queued on a stream while this exists may use.
class StreamMemory {
 public:
  StreamMemory(std::uint64_t bytes, CUstream stream) : stream_(stream) {
    if (bytes == 0) return;
    check(context_driver().cuMemAllocAsync(&address_, bytes, stream), "allocating scratch memory");
  }
  // NOLINTNEXTLINE(bugprone-exception-escape): the driver is loaded by now.
  ~StreamMemory() {
    if (address_ != 0) context_driver().cuMemFreeAsync(address_, stream_);
  }
  StreamMemory(const StreamMemory&) = delete;
  StreamMemory& operator=(const StreamMemory&) = delete;

  CUdeviceptr address() const { return address_; }

 private:
  CUdeviceptr address_ = 0;
  CUstream stream_;
};

/// While this exists, the thread may allocate and wait on streams of its own, even if it or another
/// thread is capturing a graph. That would otherwise spoil the capture.
class BesideCapture {
 public:
  BesideCapture() { exchange(); }
  ~BesideCapture() { exchange(); }
  BesideCapture(const BesideCapture&) = delete;
  BesideCapture& operator=(const BesideCapture&) = delete;

 private:
  void exchange() { api_.cuThreadExchangeStreamCaptureMode(&mode_); }

  const ContextDriver& api_ = context_driver();
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// Keeps the caller's context if that is on the wanted GPU, or if any will do. Otherwise the GPU's
/// primary context is current for as long as this exists.
class ContextScope {
 public:
  explicit ContextScope(std::optional<int> wanted);
  ~ContextScope();
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;

  int device() const { return device_; }

 private:
  int device_;
  bool has_pushed_;
};

}  // namespace stenciltune::core
