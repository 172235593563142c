// A driver for one H100, whose memory is the host's and whose stencil kernels run on the emulator.
// Work is done when it is queued, unless its stream is being captured.
#include <cuda.h>

#include <bit>
#include <cstdio>
#include <cstring>
#include <functional>
#include <list>
#include <mutex>

#include "base/size.hpp"
#include "cuda/gpu.hpp"
#include "emulator/emulator.hpp"
#include "machine.hpp"
#include "templates/geometry.cuh"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): CUDA's names are not ours.
using namespace stenciltune;
using namespace stenciltune::core;

struct CUgraph_st {
  std::vector<std::function<CUresult()>> work;
};
struct CUstream_st {
  CUgraph capture = nullptr;
};
struct CUkern_st {
  Source source;
  int shared_bytes = 48 << 10;
};

namespace {

std::recursive_mutex mutex;
std::map<CUdeviceptr, std::size_t> allocations;
std::list<CUkern_st> kernels;
thread_local int context_depth = 0;

char* at(CUdeviceptr address) { return std::bit_cast<char*>(address); }

template <class T, class Value>
CUresult give(T* to, Value value) {
  *to = value;
  return CUDA_SUCCESS;
}

auto allocation_of(CUdeviceptr address) {
  auto found = allocations.upper_bound(address);
  if (found == allocations.begin()) return allocations.end();
  --found;
  return address < found->first + found->second ? found : allocations.end();
}

bool is_captured(CUstream stream) {
  return std::bit_cast<std::uintptr_t>(stream) > 2 && stream->capture != nullptr;
}

CUresult enqueue(CUstream stream, const std::function<CUresult()>& work) {
  if (context_depth == 0) return CUDA_ERROR_INVALID_CONTEXT;
  if (!is_captured(stream)) return work();
  stream->capture->work.push_back(work);
  return CUDA_SUCCESS;
}

CUresult copy(void* to, const void* from, std::size_t bytes, CUstream stream) {
  return enqueue(stream, [=] { return std::memcpy(to, from, bytes), CUDA_SUCCESS; });
}

int number_after(const std::string& text, const std::string& words, std::size_t from = 0) {
  return std::stoi(text.substr(text.find(words, from) + words.size(), 9));
}

/// A kernel's parameter, with each image's address marked. The source tells its layout.
KernelArgument parameter_of(const std::string& text, const char* bytes) {
  const auto count = [&](const char* words) {
    return number_after(text, words, text.find("input_count = "));
  };
  const int images = count("input_count = ") + count("output_count = ") +
                     count("looked_up_count = ") + std::min(1, count("reduction_count = "));
  const int real_bytes = text.find("Real = double") != std::string::npos ? 8 : 4;
  std::size_t values = 0;
  for (std::size_t place = 0; (place = text.find("alignas(8) ", place + 1)) != std::string::npos;) {
    const bool is_real = text.compare(place, 15, "alignas(8) int3") != 0;
    values += round_up(number_after(text, "[", place) * (is_real ? real_bytes : 4), 8);
  }
  KernelArgument parameter{{bytes, images * sizeof(kernel::Image) + sizeof(kernel::Geometry) +
                                       std::max<std::size_t>(values, 8)}};
  for (std::uint32_t image = 0; image < static_cast<std::uint32_t>(images); ++image)
    parameter.addresses.push_back({static_cast<std::uint32_t>(image * sizeof(kernel::Image)), 0});
  return parameter;
}

CUresult emulate(const Source& source, Launch launch) {
  const std::lock_guard lock(mutex);
  static Emulator emulator({.sanitize = false});
  std::vector<CUdeviceptr> starts;
  std::vector<Buffer> buffers;
  auto& parameter = launch.arguments.front();
  for (auto& address : parameter.addresses) {
    CUdeviceptr value = 0;
    std::memcpy(&value, &parameter.bytes[address.position], sizeof value);
    const auto allocation = allocation_of(value);
    if (allocation == allocations.end()) return CUDA_ERROR_ILLEGAL_ADDRESS;
    const auto [start, bytes] = *allocation;
    address.buffer = std::find(starts.begin(), starts.end(), start) - starts.begin();
    if (address.buffer == starts.size()) {
      starts.push_back(start);
      buffers.push_back({.name = {}, .bytes = bytes, .contents = {at(start), bytes}});
    }
    value -= start;
    std::memcpy(&parameter.bytes[address.position], &value, sizeof value);
  }
  if (const auto verdict = emulator.run({{source}, {launch}}, buffers); !verdict.is_correct()) {
    std::fprintf(stderr, "the emulator says: %s\n", verdict.reason.c_str());
    return CUDA_ERROR_LAUNCH_FAILED;
  }
  // Only what changed, since another thread may be filling other parts.
  for (std::size_t i = 0; i < starts.size(); ++i) {
    if (buffers[i].contents.compare(0, buffers[i].bytes, at(starts[i]), buffers[i].bytes) != 0)
      buffers[i].contents.copy(at(starts[i]), buffers[i].bytes);
  }
  return CUDA_SUCCESS;
}

}  // namespace

CUresult cuInit(unsigned) { return CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int* version) { return give(version, mock::driver_version()); }
CUresult cuDeviceGetCount(int* count) { return give(count, 1); }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return give(device, ordinal); }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) { return give(bytes, 1UL << 32); }

CUresult cuDeviceGetName(char* name, int length, CUdevice) {
  std::snprintf(name, length, "%s", assumed_gpu().name.c_str());
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char* id, int length, CUdevice) {
  std::snprintf(id, length, "0000:01:00.0");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
  const auto gpu = assumed_gpu();
  switch (which) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return give(value, mock::architecture() / 10);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE: return give(value, mock::compute_mode());
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return give(value, gpu.multiprocessors);
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
      return give(value, gpu.shared_bytes_per_block);
    default: return give(value, 0);
  }
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) {
  *context = nullptr;
  return mock::open_gpu();
}
CUresult cuCtxSetCurrent(CUcontext) { return give(&context_depth, 1); }
CUresult cuCtxPushCurrent(CUcontext) { return give(&context_depth, context_depth + 1); }
CUresult cuCtxPopCurrent(CUcontext*) { return give(&context_depth, context_depth - 1); }
CUresult cuCtxGetDevice(CUdevice* device) {
  return context_depth == 0 ? CUDA_ERROR_INVALID_CONTEXT : give(device, 0);
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  const std::lock_guard lock(mutex);
  *address = std::bit_cast<CUdeviceptr>(std::aligned_alloc(256, round_up<size_t>(bytes, 256)));
  return give(&allocations[*address], bytes);
}

CUresult cuMemFree(CUdeviceptr address) {
  const std::lock_guard lock(mutex);
  if (allocations.erase(address) == 0) return CUDA_ERROR_INVALID_VALUE;
  std::free(at(address));
  return CUDA_SUCCESS;
}

CUresult cuMemAllocAsync(CUdeviceptr* address, size_t bytes, CUstream stream) {
  return is_captured(stream) ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : cuMemAlloc(address, bytes);
}
CUresult cuMemFreeAsync(CUdeviceptr address, CUstream) { return cuMemFree(address); }

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return copy(at(to), from, bytes, stream);
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy(to, at(from), bytes, stream);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy(at(to), at(from), bytes, stream);
}
CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* box, CUstream stream) {
  if (box->WidthInBytes > std::min(box->srcPitch, box->dstPitch) ||
      box->Height > std::min(box->srcHeight, box->dstHeight))
    return CUDA_ERROR_INVALID_VALUE;
  for (size_t z = 0; z < box->Depth; ++z) {
    for (size_t y = 0; y < box->Height; ++y) {
      copy(at(box->dstDevice + (z * box->dstHeight + y) * box->dstPitch),
           at(box->srcDevice + (z * box->srcHeight + y) * box->srcPitch), box->WidthInBytes,
           stream);
    }
  }
  return CUDA_SUCCESS;
}
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char byte, size_t bytes, CUstream stream) {
  return enqueue(stream, [=] { return std::memset(at(to), byte, bytes), CUDA_SUCCESS; });
}
CUresult cuMemAllocHost(void** address, size_t bytes) { return give(address, std::malloc(bytes)); }
CUresult cuMemFreeHost(void* address) { return std::free(address), CUDA_SUCCESS; }

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* which, void** values,
                                CUdeviceptr address) {
  const std::lock_guard lock(mutex);
  for (unsigned i = 0; i < count; ++i) {
    const bool is_known = allocation_of(address) != allocations.end();
    *static_cast<unsigned*>(values[i]) =
        is_known && which[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE ? CU_MEMORYTYPE_DEVICE : 0;
  }
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream* stream, unsigned) { return give(stream, new CUstream_st); }
CUresult cuCtxGetStreamPriorityRange(int*, int* greatest) { return give(greatest, -1); }
CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned, int) {
  return cuStreamCreate(stream, 0);
}
CUresult cuEventCreate(CUevent* event, unsigned) { return give(event, nullptr); }
CUresult cuEventRecordWithFlags(CUevent, CUstream, unsigned) { return CUDA_SUCCESS; }
CUresult cuStreamWaitEvent(CUstream, CUevent, unsigned) { return CUDA_SUCCESS; }
CUresult cuStreamDestroy(CUstream stream) { return delete stream, CUDA_SUCCESS; }
CUresult cuStreamSynchronize(CUstream stream) {
  return is_captured(stream) ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : CUDA_SUCCESS;
}
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return give(status, is_captured(stream) ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                          : CU_STREAM_CAPTURE_STATUS_NONE);
}
CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
  return give(&stream->capture, new CUgraph_st);
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return give(graph, std::exchange(stream->capture, nullptr));
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* ready, CUgraph graph, unsigned long long) {
  return give(ready, reinterpret_cast<CUgraphExec>(new CUgraph_st(*graph)));
}
CUresult cuGraphUpload(CUgraphExec, CUstream) { return CUDA_SUCCESS; }
CUresult cuGraphDestroy(CUgraph graph) { return delete graph, CUDA_SUCCESS; }
CUresult cuGraphExecDestroy(CUgraphExec graph) {
  return cuGraphDestroy(reinterpret_cast<CUgraph>(graph));
}
CUresult cuGraphLaunch(CUgraphExec graph, CUstream) {
  for (const auto& work : reinterpret_cast<CUgraph>(graph)->work) {
    if (const auto result = work(); result != CUDA_SUCCESS) return result;
  }
  return CUDA_SUCCESS;
}

CUresult cuLibraryLoadData(CUlibrary* library, const void* code, CUjit_option*, void**, unsigned,
                           CUlibraryOption*, void**, unsigned) {
  if (mock::driver_version() < 13000) return CUDA_ERROR_INVALID_IMAGE;  // The mock NVRTC is 13.0.
  const std::lock_guard lock(mutex);
  auto& source = kernels.emplace_back().source;
  source.text = static_cast<const char*>(code);
  source.synchronizes = source.text.find(" plain<") == std::string::npos ||
                        source.text.find("reduction_count = 0;") == std::string::npos;
  return give(library, reinterpret_cast<CUlibrary>(&kernels.back()));
}
CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  *kernel = reinterpret_cast<CUkernel>(library);
  return give(&(*kernel)->source.kernel, name);
}
CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  if (context_depth == 0) return CUDA_ERROR_INVALID_CONTEXT;
  return give(function, reinterpret_cast<CUfunction>(kernel));
}
CUresult cuKernelSetAttribute(CUfunction_attribute, int value, CUkernel kernel, CUdevice) {
  return give(&kernel->shared_bytes, value);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void**) {
  const auto* kernel = reinterpret_cast<CUkernel>(function);
  if (grid_y > max_grid_yz || grid_z > max_grid_yz ||
      static_cast<int>(shared_bytes) > kernel->shared_bytes)
    return CUDA_ERROR_INVALID_VALUE;
  const Launch launch{{grid_x, grid_y, grid_z},
                      {block_x, block_y, block_z},
                      shared_bytes,
                      {parameter_of(kernel->source.text, static_cast<const char*>(arguments[0]))}};
  return enqueue(stream, [=] { return emulate(kernel->source, launch); });
}

/// It serves to start a kernel early, which only one that waits for its turn may do.
CUresult cuLaunchKernelEx(const CUlaunchConfig* to, CUfunction function, void** arguments, void**) {
  if (reinterpret_cast<CUkernel>(function)->source.text.find("await_turn") == std::string::npos)
    return CUDA_ERROR_INVALID_VALUE;
  return cuLaunchKernel(function, to->gridDimX, to->gridDimY, to->gridDimZ, to->blockDimX,
                        to->blockDimY, to->blockDimZ, to->sharedMemBytes, to->hStream, arguments,
                        nullptr);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
