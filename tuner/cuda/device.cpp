#include "cuda/device.hpp"

#include <array>
#include <bit>

#include "cuda/primary_context.hpp"
#include "cuda/symbols.hpp"

namespace stenciltune::core {
namespace {

CUdevice device_at(int ordinal) {
  if (ordinal < 0 || ordinal >= gpu_count()) {
    fail(ErrorKind::unavailable, "no GPU {}: this machine has {}", ordinal, gpu_count());
  }
  CUdevice device = 0;
  check(driver().cuDeviceGet(&device, ordinal), "finding the GPU");
  return device;
}

}  // namespace

int gpu_count() {
  int count = 0;
  check(driver().cuDeviceGetCount(&count), "counting GPUs");
  return count;
}

bool has_gpu() {
  static const bool found = [] {
    try {
      return gpu_count() > 0;
    } catch (const Error&) {
      return false;
    }
  }();
  return found;
}

Gpu describe_gpu(int ordinal) {
  const auto device = device_at(ordinal);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    check(driver().cuDeviceGetAttribute(&value, which, device), "describing the GPU");
    return value;
  };
  std::array<char, 256> name{};
  check(driver().cuDeviceGetName(name.data(), name.size(), device), "describing the GPU");
  std::size_t memory = 0;
  check(driver().cuDeviceTotalMem(&memory, device), "describing the GPU");
  Gpu gpu{name.data(),
          attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
              attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
          attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
          attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
          static_cast<std::int64_t>(memory),
          attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) * 1e3};
  check(driver().cuDriverGetVersion(&gpu.driver_version), "describing the GPU");
  if (gpu.architecture < 75) {
    fail(ErrorKind::unavailable, "{} is sm_{}; sm_75 or later is needed", gpu.name,
         gpu.architecture);
  }
  return gpu;
}

void use_gpu(int ordinal) {
  check(driver().cuCtxSetCurrent(retain_primary_context(device_at(ordinal))), "opening the GPU");
}

void Release::operator()(char* memory) const {
  driver().cuMemFree(reinterpret_cast<CUdeviceptr>(memory));
}
void Release::operator()(CUmodule module) const { driver().cuModuleUnload(module); }
void Release::operator()(CUstream stream) const { driver().cuStreamDestroy(stream); }
void Release::operator()(CUevent event) const { driver().cuEventDestroy(event); }
void Release::operator()(CUgraph graph) const { driver().cuGraphDestroy(graph); }
void Release::operator()(CUgraphExec graph) const { driver().cuGraphExecDestroy(graph); }

DeviceMemory::DeviceMemory(std::uint64_t bytes) : size_(bytes) {
  CUdeviceptr address = 0;
  check(driver().cuMemAlloc(&address, std::max<std::uint64_t>(bytes, 1)), "allocating GPU memory");
  memory_.reset(std::bit_cast<char*>(address));
}

Kernel::Kernel(const std::string& cubin, const std::string& entry)
    : scoped_variables_(scoped_variables(cubin)) {
  CUmodule module = nullptr;
  check(driver().cuModuleLoadData(&module, cubin.data()), "loading a kernel");
  module_.reset(module);
  check(driver().cuModuleGetFunction(&function_, module, entry.c_str()), "loading a kernel");
}

void Kernel::allow_shared_bytes(std::uint32_t bytes) const {
  if (bytes == 0) return;
  check(driver().cuFuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                    static_cast<int>(bytes)),
        "asking for shared memory");
}

std::vector<std::string> Kernel::symbols_for(const std::string& variable) const {
  std::vector symbols{variable};
  for (const auto& [name, symbol] : scoped_variables_)
    if (name == variable) symbols.push_back(symbol);
  return symbols;
}

/// A launch may name a kernel that is of no context, so the GPU has to say.
bool current_gpu_starts_early() {
  CUdevice device = 0;
  int major = 0;
  check(driver().cuCtxGetDevice(&device), "launching a kernel");
  check(driver().cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device),
        "launching a kernel");
  return major >= 9;
}

void launch_kernel(CUfunction function, const Dim3& grid, const Dim3& block,
                   std::uint32_t shared_bytes, CUstream stream, void** arguments,
                   bool starts_early) {
  if (starts_early) {
    CUlaunchAttribute early{};
    early.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    early.value.programmaticStreamSerializationAllowed = 1;
    const CUlaunchConfig config{grid[0],  grid[1],      grid[2], block[0], block[1],
                                block[2], shared_bytes, stream,  &early,   1};
    return check(driver().cuLaunchKernelEx(&config, function, arguments, nullptr),
                 "launching a kernel");
  }
  check(driver().cuLaunchKernel(function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                                shared_bytes, stream, arguments, nullptr),
        "launching a kernel");
}

Stream::Stream() {
  CUstream stream = nullptr;
  check(driver().cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "creating a stream");
  stream_.reset(stream);
}

void Stream::wait() const { check(driver().cuStreamSynchronize(get()), "running on the GPU"); }

void Stream::upload(CUdeviceptr to, std::string_view bytes) const {
  check(driver().cuMemcpyHtoDAsync(to, bytes.data(), bytes.size(), get()), "copying to the GPU");
  wait();
}

std::string Stream::download(CUdeviceptr from, std::uint64_t bytes) const {
  std::string result(bytes, '\0');
  check(driver().cuMemcpyDtoHAsync(result.data(), from, bytes, get()), "copying from the GPU");
  wait();
  return result;
}

void Stream::copy(CUdeviceptr to, CUdeviceptr from, std::uint64_t bytes) const {
  check(driver().cuMemcpyDtoDAsync(to, from, bytes, get()), "copying on the GPU");
}

void Stream::fill(CUdeviceptr to, unsigned char byte, std::uint64_t bytes) const {
  check(driver().cuMemsetD8Async(to, byte, bytes, get()), "filling GPU memory");
}

Owned<CUgraphExec> Stream::capture(const std::function<void()>& enqueue) const {
  check(driver().cuStreamBeginCapture(get(), CU_STREAM_CAPTURE_MODE_RELAXED), "capturing a graph");
  CUgraph captured = nullptr;
  try {
    enqueue();
  } catch (...) {
    driver().cuStreamEndCapture(get(), &captured);
    const Owned<CUgraph> abandoned(captured);
    throw;
  }
  check(driver().cuStreamEndCapture(get(), &captured), "capturing a graph");
  const Owned<CUgraph> graph(captured);
  CUgraphExec ready = nullptr;
  check(driver().cuGraphInstantiateWithFlags(&ready, graph.get(), 0), "preparing a graph");
  Owned<CUgraphExec> owned(ready);
  check(driver().cuGraphUpload(ready, get()), "preparing a graph");
  return owned;
}

Owned<CUevent> make_event() {
  CUevent event = nullptr;
  check(driver().cuEventCreate(&event, CU_EVENT_DEFAULT), "creating an event");
  return Owned<CUevent>(event);
}

}  // namespace stenciltune::core
