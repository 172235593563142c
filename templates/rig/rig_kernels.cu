// What a trial needs on the GPU besides the candidate: test values, comparison and a copy.
// Counts are in 16-byte vectors unless they say otherwise.
#include "stencil.cuh"

using namespace stenciltune::kernel;

namespace {

__device__ uint64 first_index() {
  return static_cast<uint64>(blockIdx.x) * blockDim.x + threadIdx.x;
}
__device__ uint64 stride() { return static_cast<uint64>(gridDim.x) * blockDim.x; }

__device__ uint64 scrambled(uint64 value) {
  value = (value ^ value >> 31) * 0x9e3779b97f4a7c15ULL;
  value = (value ^ value >> 29) * 0xd6e8feb86659fd93ULL;
  return value ^ value >> 32;
}

__device__ bool is_nan(Type type, uint64 bits) {
  if (type == Type::half) return (bits & 0x7fff) > 0x7c00;
  if (type == Type::bfloat16) return (bits & 0x7fff) > 0x7f80;
  if (type == Type::float32) return (bits & 0x7fffffff) > 0x7f800000;
  return type == Type::float64 && bits << 1 > 0x7ffULL << 53;
}

__device__ uint64 element_at(const char* data, uint64 offset, int bytes) {
  uint64 bits = 0;
  for (int i = 0; i < bytes; ++i)
    bits |= static_cast<uint64>(static_cast<uint8>(data[offset + i])) << 8 * i;
  return bits;
}

}  // namespace

/// Random elements. One band in eight holds only 0 and 1, and one nothing negative, so that rules
/// such as the Game of Life and functions such as log give more than one answer.
extern "C" __global__ void fill(char* data, uint64 elements, Type type, int bytes, uint64 seed) {
  for (uint64 i = first_index(); i < elements; i += stride()) {
    const uint64 band = i * 8 / elements;
    uint64 bits = scrambled(i + (seed << 44) + 1);
    const double unit = static_cast<double>(bits >> 11) * 0x1p-53;
    if (band == 3 || type == Type::boolean) bits &= 1;
    const double real = band == 3 ? static_cast<double>(bits) : band == 5 ? unit : 2 * unit - 1;
    if (type == Type::half) bits = Element<Type::half>::encode(real);
    if (type == Type::bfloat16) bits = Element<Type::bfloat16>::encode(real);
    if (type == Type::float32) bits = Element<Type::float32>::encode(real);
    if (type == Type::float64) bits = Element<Type::float64>::encode(real);
    for (int byte = 0; byte < bytes; ++byte)
      data[i * bytes + byte] = static_cast<char>(bits >> 8 * byte);
  }
}

/// Reals from 0.5 to 1.5. Zeros, and the infinities that they lead to, would slow a division down.
extern "C" __global__ void fill_ordinary(char* data, uint64 elements, Type type, uint64 seed) {
  for (uint64 i = first_index(); i < elements; i += stride()) {
    const double real = 0.5 + static_cast<double>(scrambled(i + (seed << 44) + 1) >> 11) * 0x1p-53;
    if (type == Type::half) reinterpret_cast<uint16*>(data)[i] = Element<Type::half>::encode(real);
    if (type == Type::bfloat16)
      reinterpret_cast<uint16*>(data)[i] = Element<Type::bfloat16>::encode(real);
    if (type == Type::float32) reinterpret_cast<float*>(data)[i] = static_cast<float>(real);
    if (type == Type::float64) reinterpret_cast<double*>(data)[i] = real;
  }
}

extern "C" __global__ void complement(uint4* to, const uint4* from, uint64 count) {
  for (uint64 i = first_index(); i < count; i += stride()) {
    to[i] = {~from[i].x, ~from[i].y, ~from[i].z, ~from[i].w};
  }
}

/// Adds the elements that differ to `tally[0]`, and raises `tally[1]` to the complement of the
/// first one's offset.
extern "C" __global__ void compare(const uint4* got, const uint4* expected, uint64 count, Type type,
                                   int bytes, uint64* tally) {
  uint64 differing = 0, first = ~0ULL;
  for (uint64 i = first_index(); i < count; i += stride()) {
    const uint4 a = got[i], b = expected[i];
    if (a.x == b.x && a.y == b.y && a.z == b.z && a.w == b.w) continue;
    for (uint64 offset = i * 16; offset < (i + 1) * 16; offset += bytes) {
      const uint64 x = element_at(reinterpret_cast<const char*>(got), offset, bytes);
      const uint64 y = element_at(reinterpret_cast<const char*>(expected), offset, bytes);
      if (x == y || (is_nan(type, x) && is_nan(type, y))) continue;
      if (differing++ == 0) first = offset;
    }
  }
  if (differing == 0) return;
  atomicAdd(tally, differing);
  atomicMax(tally + 1, ~first);
}

extern "C" __global__ void checksum(const uint4* data, uint64 count, uint64* total) {
  uint64 sum = 0;
  for (uint64 i = first_index(); i < count; i += stride()) {
    const uint4 v = data[i];
    sum += scrambled(scrambled(i + (static_cast<uint64>(v.x) << 32 | v.y)) +
                     (static_cast<uint64>(v.z) << 32 | v.w));
  }
  atomicAdd(total, sum);
}

/// Independent chains of multiply-adds, which run at the peak rate and touch no memory. Their sum
/// is never negative: the store only keeps the compiler from dropping them.
extern "C" __global__ void multiply_add(float factor, int rounds, float* unused) {
  constexpr int chains = 8, links = 32;
  float values[chains];
  for (int i = 0; i < chains; ++i) values[i] = static_cast<float>(threadIdx.x + i);
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < chains * links; ++i)
      values[i % chains] = __fmaf_rn(values[i % chains], factor, 1.0F);
  }
  float sum = 0;
  for (int i = 0; i < chains; ++i) sum += values[i];
  if (sum < 0) *unused = sum;
}

/// A thread a vector.
extern "C" __global__ void copy(uint4* __restrict__ to, const uint4* __restrict__ from,
                                uint64 count) {
  if (first_index() < count) to[first_index()] = from[first_index()];
}
