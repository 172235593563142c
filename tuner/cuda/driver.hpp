#pragma once

#include <cuda.h>

#include <string>

#include "cuda/shared_library.hpp"

namespace stenciltune::core {

class CudaError : public Error {
 public:
  CudaError(CUresult code, ErrorKind kind, const std::string& message)
      : Error(kind, message), code_(code) {}
  CUresult code() const { return code_; }

 private:
  CUresult code_;
};

/// The CUDA driver's functions. It is loaded at run time, so programs start without it.
struct Driver {
  void* library;
  STENCILTUNE_IMPORT(cuInit);
  STENCILTUNE_IMPORT(cuDriverGetVersion);
  STENCILTUNE_IMPORT(cuGetErrorString);
  STENCILTUNE_IMPORT(cuDeviceGet);
  STENCILTUNE_IMPORT(cuDeviceGetCount);
  STENCILTUNE_IMPORT(cuDeviceGetName);
  STENCILTUNE_IMPORT(cuDeviceGetAttribute);
  STENCILTUNE_IMPORT(cuDeviceTotalMem);
  STENCILTUNE_IMPORT(cuDevicePrimaryCtxRetain);
  STENCILTUNE_IMPORT(cuCtxSetCurrent);
  STENCILTUNE_IMPORT(cuCtxGetDevice);
  STENCILTUNE_IMPORT(cuMemAlloc);
  STENCILTUNE_IMPORT(cuMemFree);
  STENCILTUNE_IMPORT(cuMemGetInfo);
  STENCILTUNE_IMPORT(cuMemcpyHtoDAsync);
  STENCILTUNE_IMPORT(cuMemcpyDtoHAsync);
  STENCILTUNE_IMPORT(cuMemcpyDtoDAsync);
  STENCILTUNE_IMPORT(cuMemsetD8Async);
  STENCILTUNE_IMPORT(cuModuleLoadData);
  STENCILTUNE_IMPORT(cuModuleUnload);
  STENCILTUNE_IMPORT(cuModuleGetFunction);
  STENCILTUNE_IMPORT(cuModuleGetGlobal);
  STENCILTUNE_IMPORT(cuFuncGetParamInfo);
  STENCILTUNE_IMPORT(cuFuncSetAttribute);
  STENCILTUNE_IMPORT(cuLaunchKernel);
  STENCILTUNE_IMPORT(cuLaunchKernelEx);
  STENCILTUNE_IMPORT(cuStreamCreate);
  STENCILTUNE_IMPORT(cuStreamDestroy);
  STENCILTUNE_IMPORT(cuStreamSynchronize);
  STENCILTUNE_IMPORT(cuStreamBeginCapture);
  STENCILTUNE_IMPORT(cuStreamEndCapture);
  STENCILTUNE_IMPORT(cuGraphInstantiateWithFlags);
  STENCILTUNE_IMPORT(cuGraphUpload);
  STENCILTUNE_IMPORT(cuGraphLaunch);
  STENCILTUNE_IMPORT(cuGraphDestroy);
  STENCILTUNE_IMPORT(cuGraphExecDestroy);
  STENCILTUNE_IMPORT(cuEventCreate);
  STENCILTUNE_IMPORT(cuEventDestroy);
  STENCILTUNE_IMPORT(cuEventRecordWithFlags);
  // By its first name, which drivers of CUDA 12 have too.
  decltype(::cuEventElapsedTime)* event_elapsed_time =
      function_in<decltype(::cuEventElapsedTime)>(library, "cuEventElapsedTime");
};

/// Loads and starts the driver on first use. Throws `unavailable` if there is none, or no GPU.
const Driver& driver();

/// Throws a `CudaError` unless `result` is success. `doing` says what was tried.
void check(CUresult result, const char* doing);

}  // namespace stenciltune::core
