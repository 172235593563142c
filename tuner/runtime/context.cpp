#include "runtime/context.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <bit>

#include "cuda/primary_context.hpp"

namespace stenciltune::core {

const ContextDriver& context_driver() {
  static const ContextDriver loaded;
  return loaded;
}

std::optional<int> current_device() {
  CUdevice device = 0;
  if (driver().cuCtxGetDevice(&device) != CUDA_SUCCESS) return std::nullopt;
  return device;
}

MemoryKind kind_of_memory(std::uint64_t address) {
  unsigned type = 0;  // It stays so for memory that CUDA does not know.
  unsigned is_managed = 0;
  int device = 0;
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  std::array<void*, 3> values{&type, &is_managed, &device};
  check(context_driver().cuPointerGetAttributes(attributes.size(), attributes.data(), values.data(),
                                                address),
        "examining an image's memory");
  const bool is_local = type == CU_MEMORYTYPE_DEVICE && is_managed == 0;
  return {type != 0, is_local ? std::optional(device) : std::nullopt};
}

bool may_belong_to_graph(std::uint64_t address, CUstream stream) {
  auto status = CU_STREAM_CAPTURE_STATUS_NONE;
  context_driver().cuStreamIsCapturing(stream, &status);
  if (status == CU_STREAM_CAPTURE_STATUS_NONE) return false;
  char byte = 0;  // If the host can read it, it is the host's.
  const iovec to{&byte, 1};
  const iovec from{std::bit_cast<void*>(address), 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) != 1;
}

ContextScope::ContextScope(std::optional<int> wanted) {
  const auto current = current_device();
  device_ = wanted.value_or(current.value_or(0));
  has_pushed_ = current != device_;
  if (!has_pushed_) return;
  // Never released: the last release would destroy the context under the work just queued.
  check(context_driver().cuCtxPushCurrent(retain_primary_context(device_)), "opening the GPU");
}

// NOLINTNEXTLINE(bugprone-exception-escape): the driver is loaded by now.
ContextScope::~ContextScope() {
  CUcontext popped = nullptr;
  if (has_pushed_) context_driver().cuCtxPopCurrent(&popped);
}

}  // namespace stenciltune::core
