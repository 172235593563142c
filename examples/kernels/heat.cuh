#pragma once

/// Temperatures, where a cell past an edge has that of the nearest one inside.
struct Plate {
  const float* cells;
  int width;
  int height;

  __device__ float operator()(int x, int y) const {
    return cells[min(max(y, 0), height - 1) * width + min(max(x, 0), width - 1)];
  }
};

template <class Read>
__device__ float diffused(const Read& read, int x, int y, float rate) {
  const float around = read(x, y - 1) + read(x - 1, y) + read(x + 1, y) + read(x, y + 1);
  return read(x, y) + rate * (around - 4 * read(x, y));
}
