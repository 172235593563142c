// What the examples that draw a picture share: floats on the GPU, and a grey PGM file of them.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

using Field = std::unique_ptr<float, cudaError_t (*)(void*)>;

inline bool has_gpu() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}

inline Field upload(const std::vector<float>& values) {
  void* memory = nullptr;
  const auto bytes = values.size() * sizeof(float);
  if (cudaMalloc(&memory, bytes) != cudaSuccess) throw std::runtime_error("the GPU is full");
  cudaMemcpy(memory, values.data(), bytes, cudaMemcpyHostToDevice);
  return {static_cast<float*>(memory), cudaFree};
}

/// `rows` rows of `width` values, which start `stride` values apart.
inline std::vector<float> download(const float* first, std::int64_t width, std::int64_t rows,
                                   std::int64_t stride) {
  std::vector<float> values(width * rows);
  const auto row_bytes = width * sizeof(float);
  if (cudaMemcpy2D(values.data(), row_bytes, first, stride * sizeof(float), row_bytes, rows,
                   cudaMemcpyDeviceToHost) != cudaSuccess)
    throw std::runtime_error("the GPU has failed");
  return values;
}

/// `brightness` is 0 for black and 1 for white.
inline void write_picture(const std::string& path, const std::vector<float>& values,
                          std::int64_t width, const std::function<float(float)>& brightness) {
  std::ofstream file(path, std::ios::binary);
  file << "P5\n" << width << ' ' << values.size() / width << "\n255\n";
  for (const float value : values)
    file.put(static_cast<char>(static_cast<int>(255 * std::clamp(brightness(value), 0.F, 1.F))));
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}
