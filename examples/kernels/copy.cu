// Copies `count` floats. Writes are always coalesced. With strided=1, a warp's reads lie a cache
// line apart, so each moves a 32-byte sector from L2 to L1 for the 4 bytes that it uses.
// The tuner defines block_size_x and strided.

constexpr int floats_per_line = 32;

template <bool is_strided>
__global__ void copy(float* __restrict__ to, const float* __restrict__ from, int count) {
  // Each warp of a block reads one float from each of 32 lines, and they trade them here.
  __shared__ float traded[floats_per_line][floats_per_line + 1];
  constexpr int chunk = floats_per_line * floats_per_line;
  const int first = blockIdx.x * chunk;

  for (int i = threadIdx.x; i < chunk; i += block_size_x) {
    const int line = is_strided ? i % floats_per_line : i / floats_per_line;
    const int place = is_strided ? i / floats_per_line : i % floats_per_line;
    const int source = first + line * floats_per_line + place;
    // Past L1, which would else serve later warps from the sectors that the first one fetched.
    if (source < count) traded[line][place] = __ldcg(from + source);
  }
  __syncthreads();
  for (int i = threadIdx.x; i < chunk && first + i < count; i += block_size_x)
    to[first + i] = traded[i / floats_per_line][i % floats_per_line];
}
