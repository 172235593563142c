// Asks how to blur a 4K frame on an H100, and then blurs one on the GPU that is here.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <stenciltune/stenciltune.hpp>

int main() try {
  const stenciltune::Size size{3840, 2160};
  const stenciltune::Library library;
  const auto blur = library.stencil("gaussian3");

  const auto match = blur.best(size, {"H100"});
  std::cout << to_string(match.kind) << ": " << to_string(match.configuration) << '\n';

  std::uint8_t* src = nullptr;
  std::uint8_t* dst = nullptr;
  const std::size_t bytes = size.width * size.height;
  if (cudaMallocManaged(reinterpret_cast<void**>(&src), bytes) != cudaSuccess ||
      cudaMallocManaged(reinterpret_cast<void**>(&dst), bytes) != cudaSuccess) {
    std::cout << "There is no GPU to launch on.\n";
    return 0;
  }
  std::fill_n(src, bytes, 0);
  src[size.width + 1] = 160;

  blur.launch({{src, size}}, {{dst, size}}, cudaStreamPerThread);
  cudaStreamSynchronize(cudaStreamPerThread);
  std::cout << "A dot of 160 blurs to " << +dst[size.width + 1] << ".\n";
  cudaFree(src);
  cudaFree(dst);
} catch (const stenciltune::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
