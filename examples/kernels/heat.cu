// One step of heat diffusion on a plate whose edges are insulated.
// The tuner defines block_size_x, block_size_y, tile_size_x, tile_size_y and use_shmem.
#include "heat.cuh"

constexpr int tile_width = block_size_x * tile_size_x;
constexpr int tile_height = block_size_y * tile_size_y;

__global__ void heat(float* __restrict__ next, const float* __restrict__ now, int width, int height,
                     float rate) {
  const Plate plate{now, width, height};
  const int left = blockIdx.x * tile_width;
  const int top = blockIdx.y * tile_height;

#if use_shmem
  __shared__ float tile[tile_height + 2][tile_width + 2];
  for (int row = threadIdx.y; row < tile_height + 2; row += block_size_y) {
    for (int column = threadIdx.x; column < tile_width + 2; column += block_size_x)
      tile[row][column] = plate(left + column - 1, top + row - 1);
  }
  __syncthreads();
  const auto read = [&](int x, int y) { return tile[y - top + 1][x - left + 1]; };
#else
  const auto& read = plate;
#endif

#pragma unroll
  for (int j = 0; j < tile_size_y; ++j) {
#pragma unroll
    for (int i = 0; i < tile_size_x; ++i) {
      const int x = left + i * block_size_x + threadIdx.x;
      const int y = top + threadIdx.y * tile_size_y + j;
      if (x < width && y < height) next[y * width + x] = diffused(read, x, y, rate);
    }
  }
}
