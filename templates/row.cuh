// A stretch of one image row in registers: a thread's own run of columns, and a halo each side.
#pragma once

#include "places.cuh"

namespace stenciltune::kernel {

/// The narrowest power of two from `least` to `most` that covers `bytes`.
ST_CONSTEXPR int covering_width(int bytes, int least, int most) {
  return least >= bytes || least >= most ? least : covering_width(bytes, least * 2, most);
}

/// `max_access` is the widest access wanted, in bytes; a run that it does not divide gets less.
template <Type type, int run_, int before, int after, int max_access, bool word_halos = false>
struct Row {
  using E = Element<type>;
  using Word = typename E::Word;
  static constexpr int run = run_;
  static constexpr int run_bytes = run * E::bytes;
  static constexpr int access = larger(E::bytes, smaller(max_access, run_bytes & -run_bytes));
  static constexpr int word_bytes = smaller(access, sizeof(Word));
  static constexpr int per_word = word_bytes / E::bytes;

  static constexpr int widest_halo_access = word_halos ? word_bytes : access;
  static constexpr int left_access =
      covering_width(before * E::bytes, word_bytes, widest_halo_access);
  static constexpr int right_access =
      covering_width(after * E::bytes, word_bytes, widest_halo_access);
  static constexpr int left_words = round_up(before * E::bytes, left_access) / word_bytes;
  static constexpr int own_words = run_bytes / word_bytes;
  static constexpr int right_words = round_up(after * E::bytes, right_access) / word_bytes;
  static constexpr int word_count = left_words + own_words + right_words;
  static constexpr Word element_mask = ~Word{0} >> (8 * (sizeof(Word) - E::bytes));

  Word words[word_count];

  /// The first column in a word, counted from the start of the run.
  static ST_CONSTEXPR int column_of(int word) { return (word - left_words) * per_word; }
  /// The words in the access that holds `word`, and the first of them.
  static ST_CONSTEXPR int access_words(int word) {
    const bool own = word >= left_words && word < left_words + own_words;
    return (own ? access : word < left_words ? left_access : right_access) / word_bytes;
  }
  static ST_CONSTEXPR int access_start(int word) {
    return word - (word < left_words ? word : word - left_words) % access_words(word);
  }
  static constexpr int first_needed = -before, end_needed = run + after;

  ST_FUNCTION auto value(int column) const {
    const int index = column + left_words * per_word;
    return E::decode(words[index / per_word] >> (index % per_word * 8 * E::bytes));
  }

  /// The unsigned elements at `column` and half a run after it.
  ST_FUNCTION Pair pair(int column) const {
    const int index = column + left_words * per_word;
    const uint32 low = words[index / per_word];
    const uint32 high = words[(index + run / 2) / per_word];
    const uint32 halves = pick_bytes(low, high, index * E::bytes % 4 < 2 ? 0x5410 : 0x7632);
    if (E::bytes == 2) return {halves};
    return {index % 2 == 0 ? halves & 0x00ff00ffU : pick_bytes(halves, 0, 0x4341)};
  }

  /// The bits of the element at `column`, in the low end of a word.
  ST_FUNCTION Word element(int column) const {
    const int index = column + left_words * per_word;
    return words[index / per_word] >> (index % per_word * 8 * E::bytes) & element_mask;
  }
  ST_FUNCTION void set_element(int column, Word bits) {
    const int index = column + left_words * per_word;
    const int shift = index % per_word * 8 * E::bytes;
    words[index / per_word] = (words[index / per_word] & ~(element_mask << shift)) | bits << shift;
  }

  /// Takes the run of another row of the same type and words.
  template <class Other>
  ST_FUNCTION void take_run(const Other& other) {
    static_assert(own_words == Other::own_words && per_word == Other::per_word);
    ST_UNROLL
    for (int i = 0; i < own_words; ++i) words[left_words + i] = other.words[Other::left_words + i];
  }

  ST_FUNCTION void fill(uint64 element_bits) {
    ST_UNROLL
    for (int i = 0; i < word_count; ++i) words[i] = repeated(element_bits);
  }

  /// Takes the halos from other lanes' runs, where `left` and `right` say so.
  ST_FUNCTION void shuffle_halos(bool left, bool right) {
    ST_UNROLL
    for (int i = 0; i < left_words; ++i) {
      const int lanes = (left_words - i + own_words - 1) / own_words;
      const Word word = from_lane(words[i + lanes * own_words], -lanes);
      if (left) words[i] = word;
    }
    ST_UNROLL
    for (int i = 0; i < right_words; ++i) {
      const Word word = from_lane(words[left_words + i % own_words], 1 + i / own_words);
      if (right) words[left_words + own_words + i] = word;
    }
  }

  /// Fills the run from the low bits of one word a column.
  ST_FUNCTION void pack(const Word* elements) {
    ST_UNROLL
    for (int i = 0; i < own_words; ++i) {
      const Word* e = elements + i * per_word;
      Word word = e[0];
      if constexpr (per_word > 1) word = pick_bytes(e[0], e[1], E::bytes == 1 ? 0x0040 : 0x5410);
      if constexpr (per_word > 2) word = pick_bytes(word, pick_bytes(e[2], e[3], 0x0040), 0x5410);
      words[left_words + i] = word;
    }
  }

  /// Fills the run from half as many pairs.
  ST_FUNCTION void pack_pairs(const Word* pairs, bool from_high_bytes) {
    ST_UNROLL
    for (int i = 0; i < own_words / 2; ++i) {
      const Word* p = pairs + i * per_word;
      Word first = p[0], second = p[1];
      if constexpr (per_word == 4) {
        first = pick_bytes(p[0], p[1], from_high_bytes ? 0x7351 : 0x6240);
        second = pick_bytes(p[2], p[3], from_high_bytes ? 0x7351 : 0x6240);
      }
      words[left_words + i] = pick_bytes(first, second, 0x5410);
      words[left_words + i + own_words / 2] = pick_bytes(first, second, 0x7632);
    }
  }

  /// Stores the run, at an address that is aligned for its accesses.
  template <Memory memory = Memory::global>
  ST_FUNCTION void store(char* to) const {
    ST_UNROLL
    for (int byte = 0; byte < run_bytes; byte += access) {
      store_words<access, memory>(to + byte, words + left_words + byte / word_bytes);
    }
  }

  template <Memory memory = Memory::global>
  ST_FUNCTION void load(const char* from) {
    ST_UNROLL
    for (int byte = 0; byte < run_bytes; byte += access) {
      load_words<access, memory>(words + left_words + byte / word_bytes, from + byte);
    }
  }

  /// One element's bits in every place of a word.
  static ST_CONSTEXPR Word repeated(uint64 bits) {
    return static_cast<Word>(bits * (per_word == 1 ? 1 : E::bytes == 1 ? 0x01010101U : 0x10001U));
  }
};

/// Calls `work(Index<bytes>(), word)` for each access that a `Row` takes, its own run first.
template <class R, class Work>
ST_FUNCTION void for_each_access(const Work& work) {
  constexpr int right = R::left_words + R::own_words;
  ST_UNROLL
  for (int word = R::left_words; word < right; word += R::access / R::word_bytes) {
    work(Index<R::access>(), word);
  }
  ST_UNROLL
  for (int word = 0; word < R::left_words; word += R::left_access / R::word_bytes) {
    work(Index<R::left_access>(), word);
  }
  ST_UNROLL
  for (int word = right; word < R::word_count; word += R::right_access / R::word_bytes) {
    work(Index<R::right_access>(), word);
  }
}

/// Drops the first `bytes` bytes of `words`. That count is below `limit`, and known only at run
/// time, so whole words move by selects, which keep the array in registers.
template <int limit, int element_bytes, class Word, int count>
ST_FUNCTION void drop_bytes(Word (&words)[count], int bytes) {
  if constexpr (limit > sizeof(Word)) {
    constexpr int stride = limit / 2 / sizeof(Word);
    ST_UNROLL
    for (int i = 0; i + stride < count; ++i)
      words[i] = select((bytes & limit / 2) != 0, words[i + stride], words[i]);
    drop_bytes<limit / 2, element_bytes>(words, bytes);
  } else if constexpr (element_bytes < 4) {
    ST_UNROLL
    for (int i = 0; i + 1 < count; ++i)
      words[i] = funnel_shift(words[i], words[i + 1], bytes % 4 * 8);
  }
}

}  // namespace stenciltune::kernel
