#include "cuda/driver.hpp"

namespace stenciltune::core {
namespace {

std::string describe(const Driver& api, CUresult result) {
  const char* text = nullptr;
  api.cuGetErrorString(result, &text);
  return text != nullptr ? text : fmt::format("CUDA error {}", static_cast<int>(result));
}

Driver load_driver() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  if (library == nullptr)
    fail(ErrorKind::unavailable, "no GPU: the NVIDIA driver (libcuda.so.1) was not found");
  const Driver api{library};
  if (const auto result = api.cuInit(0); result != CUDA_SUCCESS) {
    throw CudaError(result, ErrorKind::unavailable, "no GPU: " + describe(api, result));
  }
  return api;
}

}  // namespace

const Driver& driver() {
  static const Driver loaded = load_driver();
  return loaded;
}

void check(CUresult result, const char* doing) {
  if (result == CUDA_SUCCESS) return;
  throw CudaError(result, ErrorKind::failed,
                  fmt::format("{}: {}", doing, describe(driver(), result)));
}

}  // namespace stenciltune::core
