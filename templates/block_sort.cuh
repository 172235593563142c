// A bitonic sort of a block's entries in shared memory. A thread takes eight of them at a time, and
// so three of the network's layers between two barriers.
#pragma once

#include "instructions.cuh"

namespace stenciltune::kernel {

/// Of `2 ** bits` entries, at least 32, from the start of shared memory on.
template <class Entry, int bits, int threads>
struct BlockSort {
  static constexpr int count = 1 << bits;

  /// Shuffled within each 32, so that no pass has bank conflicts.
  static ST_FUNCTION char* address(int index) {
    return shared_memory() + (index ^ (index >> 3 & 31)) * sizeof(Entry);
  }
  static ST_FUNCTION Entry at(int index) {
    Entry entry;
    load_words<sizeof entry, Memory::shared>(&entry, address(index));
    return entry;
  }
  static ST_FUNCTION void put(int index, Entry entry) {
    store_words<sizeof entry, Memory::shared>(address(index), &entry);
  }

  /// Into rising order. It starts and ends with a barrier.
  static ST_FUNCTION void sort(int thread) {
    __syncthreads();
    ST_ROLLED
    for (int merged = 1; merged <= bits; ++merged) {
      ST_ROLLED
      for (int end = merged; end > 0; end = (end - 1) / 3 * 3) {
        ST_ROLLED
        for (int eight = thread; eight < count / 8; eight += threads)
          compare(eight, merged, (end - 1) / 3 * 3, end);
        __syncthreads();
      }
    }
  }

 private:
  /// Entries whose indices differ in one bit from `first` up to `end`. They are to fall where bit
  /// `merged` is set.
  static ST_FUNCTION void compare(int eight, int merged, int first, int end) {
    const int shift = smaller(first, bits - 3);
    const int base = (eight >> shift << (shift + 3)) + (eight & ((1 << shift) - 1));
    // Inverted, those that are to fall rise as the others do.
    const auto inversion = [&](int i) { return Entry{0} - ((base + (i << shift)) >> merged & 1); };
    Entry entries[8];
    ST_UNROLL
    for (int i = 0; i < 8; ++i) entries[i] = at(base + (i << shift)) ^ inversion(i);
    ST_UNROLL
    for (int bit = 2; bit >= 0; --bit) {
      if (shift + bit < first || shift + bit >= end) continue;
      ST_UNROLL
      for (int i = 0; i < 8; ++i) {
        const int other = i | 1 << bit;
        const Entry a = entries[i], b = entries[other];
        entries[i] = a < b ? a : b;
        entries[other] = a < b ? b : a;
      }
    }
    ST_UNROLL
    for (int i = 0; i < 8; ++i) put(base + (i << shift), entries[i] ^ inversion(i));
  }
};

}  // namespace stenciltune::kernel
