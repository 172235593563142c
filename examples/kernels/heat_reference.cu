// What heat.cu must compute, as plainly as it can be written.
#include "heat.cuh"

__global__ void heat_reference(float* next, const float* now, int width, int height, float rate) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height)
    next[y * width + x] = diffused(Plate{now, width, height}, x, y, rate);
}
