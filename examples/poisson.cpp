// Solves Poisson's equation on a square, with V-cycles until the residual is small.
#include <cuda_runtime_api.h>

#include <cmath>
#include <cstdint>
#include <iostream>
#include <stenciltune/stenciltune.hpp>
#include <utility>
#include <vector>

namespace {

constexpr std::int64_t side = 4097;
constexpr std::int64_t cells = side * side;
constexpr std::size_t bytes = cells * sizeof(double);
constexpr double pi = 3.141592653589793;

/// A solution that is 0 on the edge.
double exact(std::int64_t cell) {
  const auto wave = [](std::int64_t index) {
    return std::sin(pi * static_cast<double>(index) / (side - 1));
  };
  return wave(cell % side) * wave(cell / side);
}

double fetch(const double* on_gpu) {
  double value = 0;
  cudaMemcpy(&value, on_gpu, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

}  // namespace

int main() try {
  const auto cycle = stenciltune::Library().stencil("multigrid");
  const stenciltune::Size size{side, side};

  double* memory = nullptr;
  if (cudaMalloc(reinterpret_cast<void**>(&memory), 3 * bytes + sizeof(double)) != cudaSuccess) {
    std::cout << "There is no GPU to launch on.\n";
    return 0;
  }
  double* u = memory;
  double* next = u + cells;
  double* f = next + cells;
  double* squared_residual = f + cells;

  std::vector<double> source(cells);
  double start = 0;
  for (std::int64_t cell = 0; cell < cells; ++cell) {
    source[cell] = 2 * std::pow(pi / (side - 1), 2) * exact(cell);
    start += source[cell] * source[cell];
  }
  cudaMemcpy(f, source.data(), bytes, cudaMemcpyHostToDevice);
  cudaMemset(u, 0, bytes);

  double share = 1;
  for (int count = 1; share > 1e-8 && count <= 30; ++count) {
    cycle.launch({{u, size}, {f, size}}, {{next, size}, {squared_residual, {1}}});
    std::swap(u, next);
    share = std::sqrt(fetch(squared_residual) / start);
    std::cout << "After cycle " << count << ", the residual is " << share << " of the first.\n";
  }
  std::cout << "At the centre, u is off by " << fetch(u + cells / 2) - exact(cells / 2) << ".\n";
  cudaFree(memory);
  return share > 1e-8 ? 1 : 0;
} catch (const stenciltune::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
