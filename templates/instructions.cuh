// The GPU's own instructions. Each has a portable twin, for older GPUs and for the emulator.
#pragma once

#include "real_math.cuh"

#if defined(__CUDA_ARCH__)
#define ST_ARCH __CUDA_ARCH__
#elif defined(__CUDACC__)
#define ST_ARCH 750  // nvcc's pass for the host only parses device code.
#else
#define ST_ARCH 0
#endif

namespace stenciltune::kernel {

constexpr int warp_size = 32;

/// `bytes` bytes in words of type `Word`. Fewer than four fill the low
/// end of one word.
template <class Word, int bytes>
struct Vector {
  static constexpr int count = bytes < 4 ? 1 : bytes / sizeof(Word);
  Word words[count];
};

#if ST_ARCH
// clang-format off
template <int bytes> struct Access;
template <> struct Access<1> { using Type = uint8; };
template <> struct Access<2> { using Type = uint16; };
template <> struct Access<4> { using Type = uint32; };
template <> struct Access<8> { using Type = uint2; };
template <> struct Access<16> { using Type = uint4; };
// clang-format on
#endif

enum class Memory { global, shared };

/// Inputs take the read-only path, unless the launch before may still be writing them.
#ifdef ST_STARTS_EARLY
constexpr bool inputs_are_read_only = false;
#else
constexpr bool inputs_are_read_only = true;
#endif

/// In a kernel that may start early: waits for the launch before, and lets the next one start.
ST_FUNCTION void await_turn() {
#if ST_ARCH >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// One aligned load.
template <int bytes, Memory memory = Memory::global, class Word>
ST_FUNCTION void load_words(Word* words, const char* from) {
  Vector<Word, bytes> vector = {};
#if ST_ARCH
  const auto* address = reinterpret_cast<const typename Access<bytes>::Type*>(from);
  if constexpr (memory == Memory::global && !inputs_are_read_only)
    __builtin_assume(__isGlobal(address));
  const auto loaded = memory == Memory::global && inputs_are_read_only ? __ldg(address) : *address;
  if constexpr (bytes < 4) {
    vector.words[0] = loaded;
  } else {
    vector = bits_as<Vector<Word, bytes>>(loaded);
  }
#else
  emulator::load(vector.words, from, bytes, memory == Memory::shared);
#endif
  ST_UNROLL
  for (int i = 0; i < vector.count; ++i) words[i] = vector.words[i];
}

template <int bytes, Memory memory = Memory::global, class Word>
ST_FUNCTION void store_words(char* to, const Word* words) {
  Vector<Word, bytes> vector;
  ST_UNROLL
  for (int i = 0; i < vector.count; ++i) vector.words[i] = words[i];
#if ST_ARCH
  using Type = typename Access<bytes>::Type;
  Type value;
  if constexpr (bytes < 4) {
    value = static_cast<Type>(words[0]);
  } else {
    value = bits_as<Type>(vector);
  }
  if constexpr (memory == Memory::shared) {
    *reinterpret_cast<Type*>(to) = value;
  } else if constexpr (bytes == 16) {
    // Spelt out, since the compiler may split a plain store of a vector.
    asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(value.x), "r"(value.y),
                 "r"(value.z), "r"(value.w));
  } else if constexpr (bytes == 8) {
    asm volatile("st.global.v2.u32 [%0], {%1, %2};" ::"l"(to), "r"(value.x), "r"(value.y));
  } else {
    __builtin_assume(__isGlobal(to));
    *reinterpret_cast<Type*>(to) = value;
  }
#else
  emulator::store(to, vector.words, bytes, memory == Memory::shared);
#endif
}

/// Starts a copy from global to shared memory, which `finish_shared_copies` completes.
template <int bytes>
ST_FUNCTION void copy_to_shared(char* to, const char* from) {
#if ST_ARCH >= 800
  if constexpr (bytes >= 4) {
    const auto address = static_cast<uint32>(__cvta_generic_to_shared(to));
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(from), "n"(bytes));
    return;
  }
#endif
  uint32 words[Vector<uint32, bytes>::count];
  load_words<bytes>(words, from);
  store_words<bytes, Memory::shared>(to, words);
}

ST_FUNCTION void finish_shared_copies() {
#if ST_ARCH >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncthreads();
}

/// A thread's copies since the last such call are a batch.
ST_FUNCTION void end_batch_of_copies() {
#if ST_ARCH >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits for all of a thread's batches, but for the latest ones.
template <int latest>
ST_FUNCTION void await_copies_but() {
#if ST_ARCH >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(latest) : "memory");
#endif
}

/// A barrier that the warps of a block may reach at different places in the code.
ST_FUNCTION void meet_block() {
#if ST_ARCH
  asm volatile("barrier.sync 1;" ::: "memory");
#else
  __syncthreads();
#endif
}

ST_FUNCTION void sync_warp() {
#if ST_ARCH
  __syncwarp();
#else
  static_cast<void>(emulator::from_lane(0, 0));
#endif
}

ST_FUNCTION char* shared_memory() {
#if ST_ARCH
  extern __shared__ __align__(16) char dynamic_shared_memory[];
  return dynamic_shared_memory;
#else
  return emulator::shared_memory();
#endif
}

ST_FUNCTION void prefetch_to_l2([[maybe_unused]] const char* address) {
#if ST_ARCH
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

/// Keeps a warp together on one of two paths that give the same result: true only if `condition`
/// holds in all the lanes that are here.
template <bool whole_warp>
ST_FUNCTION bool in_all_lanes(bool condition) {
#if ST_ARCH
  return __all_sync(whole_warp ? ~0U : __activemask(), condition);
#else
  return condition;
#endif
}

/// Tells the compiler that a value is the same in the whole warp. A loop that depends only on such
/// values can use uniform registers, and shuffle with no check for divergence.
ST_FUNCTION int warp_uniform(int value) {
#if ST_ARCH
  return __shfl_sync(~0U, value, 0);
#else
  return value;
#endif
}

/// Keeps what is computed from a value in the branch that needs it. The compiler would move it out
/// of the loop, to sit in registers that the common path needs.
ST_FUNCTION int pinned(int value) {
#if ST_ARCH
  asm volatile("" : "+r"(value));
#endif
  return value;
}

/// Hides how an address was made, so that the compiler keeps it and adds constant offsets to it,
/// where it would otherwise work out each access from the start.
template <class Pointer>
ST_FUNCTION Pointer settled(Pointer address) {
#if ST_ARCH
  asm("" : "+l"(address));
#endif
  return address;
}

/// The word of the lane `distance` above this one, or below if that is negative. Past the end
/// of the warp a lane gets its own. The whole warp must call it.
ST_FUNCTION uint32 from_lane(uint32 word, int distance) {
#if ST_ARCH
  return distance < 0 ? __shfl_up_sync(~0U, word, -distance)
                      : __shfl_down_sync(~0U, word, distance);
#else
  return emulator::from_lane(word, distance);
#endif
}

ST_FUNCTION uint64 from_lane(uint64 word, int distance) {
  const uint64 low = from_lane(static_cast<uint32>(word), distance);
  const uint64 high = from_lane(static_cast<uint32>(word >> 32), distance);
  return high << 32 | low;
}

/// The whole warp must call it.
ST_FUNCTION int from_first_lane(int value) {
#if ST_ARCH
  return __shfl_sync(~0U, value, 0);
#else
  for (int distance = 1; distance < warp_size; distance *= 2)
    value = from_lane(uint32(value), -distance);
  return value;
#endif
}

/// Adds to a word in global memory, or with `keeps_largest` raises it.
template <bool keeps_largest>
ST_FUNCTION void update_atomically(char* address, uint64 word) {
#if ST_ARCH
  if constexpr (keeps_largest) {
    asm volatile("red.global.max.u64 [%0], %1;" ::"l"(address), "l"(word) : "memory");
  } else {
    asm volatile("red.global.add.u64 [%0], %1;" ::"l"(address), "l"(word) : "memory");
  }
#else
  uint64 before;
  load_words<8>(&before, address);
  word = keeps_largest ? (before > word ? before : word) : before + word;
  store_words<8>(address, &word);
#endif
}

/// A choice between values, which the compiler cannot turn into one between array indices.
ST_FUNCTION uint32 select(bool condition, uint32 if_true, uint32 if_false) {
#if ST_ARCH
  asm("{ .reg .pred p; setp.ne.u32 p, %2, 0; selp.b32 %0, %1, %0, p; }"
      : "+r"(if_false)
      : "r"(if_true), "r"(static_cast<uint32>(condition)));
  return if_false;
#else
  return condition ? if_true : if_false;
#endif
}

ST_FUNCTION uint64 select(bool condition, uint64 if_true, uint64 if_false) {
  const uint64 low = select(condition, static_cast<uint32>(if_true), static_cast<uint32>(if_false));
  const uint64 high =
      select(condition, static_cast<uint32>(if_true >> 32), static_cast<uint32>(if_false >> 32));
  return high << 32 | low;
}

/// Four of the eight bytes of `low` and `high`, one for each hex digit of `selector`.
ST_FUNCTION uint32 pick_bytes(uint32 low, uint32 high, uint32 selector) {
#if ST_ARCH
  return __byte_perm(low, high, selector);
#else
  const uint64 both = static_cast<uint64>(high) << 32 | low;
  uint32 result = 0;
  for (int i = 0; i < 4; ++i) result |= (both >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
#endif
}

/// The word that starts `bits` bits into `low`, and goes on in `high`.
ST_FUNCTION uint32 funnel_shift(uint32 low, uint32 high, int bits) {
#if ST_ARCH
  return __funnelshift_r(low, high, bits);
#else
  return static_cast<uint32>((static_cast<uint64>(high) << 32 | low) >> bits);
#endif
}

/// The smaller or larger of each unsigned 16-bit half.
template <bool larger>
ST_FUNCTION uint32 extreme_halves(uint32 a, uint32 b) {
#if ST_ARCH >= 900
  uint32 result;
  if constexpr (larger) {
    asm("max.u16x2 %0, %1, %2;" : "=r"(result) : "r"(a), "r"(b));
  } else {
    asm("min.u16x2 %0, %1, %2;" : "=r"(result) : "r"(a), "r"(b));
  }
  return result;
#else
  const uint32 low = ((a & 0xffff) > (b & 0xffff)) == larger ? a : b;
  return pick_bytes(low, (a > b) == larger ? a : b, 0x7610);
#endif
}

/// The smaller or larger: NaN if either is NaN, and -0 below +0.
template <bool larger, class Real>
ST_FUNCTION Real extreme_real(Real a, Real b) {
#if ST_ARCH >= 800
  if constexpr (same_type<Real, float>) {
    float result;
    if constexpr (larger) {
      asm("max.NaN.f32 %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b));
    } else {
      asm("min.NaN.f32 %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b));
    }
    return result;
  }
#endif
  // The smaller is negative if either is, and the larger only if both are. That settles zeros.
  using Bits = typename Format<Real>::Bits;
  constexpr auto sign = static_cast<Bits>(uint64{1} << (8 * sizeof(Bits) - 1));
  const auto chosen = bits_as<Bits>((a != a) | (larger ? a > b : a < b) ? a : b);
  return bits_as<Real>(larger ? chosen & (bits_as<Bits>(a) | ~sign)
                              : chosen | (bits_as<Bits>(a) & sign));
}

/// Rounded by itself. Under its default options, nvcc would fuse it with a sum that follows.
template <class Real>
ST_FUNCTION Real real_product(Real a, Real b) {
#if ST_NVCC
  if constexpr (same_type<Real, float>) {
    return __fmul_rn(a, b);
  } else {
    return __dmul_rn(a, b);
  }
#else
  return a * b;
#endif
}

/// nvcc turns a division by a power of two into such a product, even that of __ddiv_rn.
template <class Real>
ST_FUNCTION Real real_quotient(Real a, Real b) {
#if ST_NVCC
  if constexpr (same_type<Real, float>) {
    return __fdiv_rn(a, b);
  } else {
    asm("div.rn.f64 %0, %0, %1;" : "+d"(a) : "d"(b));
    return a;
  }
#else
  return a / b;
#endif
}

}  // namespace stenciltune::kernel
