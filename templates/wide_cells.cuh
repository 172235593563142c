// What the templates for wide windows share: reading the terms that they fold.
//
// Such a kernel has three structs. `Term` is a stencil that gives the value to fold at a cell,
// which may be outside the image. `Wide` has the window: its `fold`, `axis`, `box`, `Runs` and the
// type `Value`. `Stencil` computes the outputs, and gets the folded value from `cell.window()`.
#pragma once

#include "plain.cuh"
#include "wide_geometry.cuh"

#ifdef __CUDACC__
#define ST_ASSUME(condition) __builtin_assume(condition)
#define ST_CONSTANT __constant__
#define ST_UNROLL_SOME _Pragma("unroll 8")
#else
#define ST_ASSUME(condition)
#define ST_CONSTANT
#define ST_UNROLL_SOME
#endif

namespace stenciltune::kernel {

/// The widest access, up to `wanted`, that divides a run.
ST_CONSTEXPR int vector_bytes(int run_bytes, int element_bytes, int wanted) {
  return larger(element_bytes, smaller(wanted, run_bytes & -run_bytes));
}

template <int bytes>
ST_FUNCTION uint32 get_shared(const char* address) {
  uint32 word;
  load_words<bytes, Memory::shared>(&word, address);
  return word;
}

template <int bytes>
ST_FUNCTION void set_shared(char* address, uint32 word) {
  store_words<bytes, Memory::shared>(address, &word);
}

ST_FUNCTION Position moved(Position at, Position by) {
  return {at.column + by.column, at.across + by.across, at.along + by.along};
}

/// Cell `index` of a run whose columns are clear of the edges, and so are its rows unless it
/// `maps_rows`. Each read loads the whole vector around its element, and the compiler keeps one of
/// equal loads.
template <class Stencil, int run, int load_bytes, bool maps_rows>
struct RunCell {
  const Launch<Stencil>& launch;
  Position first;
  int index;

  ST_FUNCTION Place<Stencil> place() const {
    return {moved(first, {index, 0, 0}), launch.geometry.extent, launch.geometry.step};
  }

  template <int input, int element = 0>
  ST_FUNCTION auto read(int dx, int dy, int dz) const {
    constexpr Input info = Stencil::inputs[input];
    using E = Element<info.type>;
    using L = InputLattice<Stencil, input>;
    using Word = typename E::Word;
    constexpr int bytes = vector_bytes(run * L::elements * E::bytes, E::bytes, load_bytes);
    const Image& image = launch.input(input);
    const Position at = L::first_of(moved(first, on_axes<Stencil>(0, dy, dz)));
    const Edges<Stencil, input, Wrapping::by_remainder> edges{launch.geometry.extent};
    const char* row = maps_rows ? edges.mapped_row(image, at.across, at.along)
                                : row_address(image, at.across, at.along);
    const int byte = ((index + dx * Stencil::channels) * L::elements + element) * E::bytes;
    Word words[Vector<Word, bytes>::count];
    load_words<bytes>(words, row + uint64{uint32(at.column)} * E::bytes + (byte & -bytes));
    const int within = byte & (bytes - 1);
    Word word = words[within / sizeof(Word)];
    if (maps_rows && edges.row_is_constant(at.across, at.along))
      word = static_cast<Word>(info.border_bits) *
             (E::bytes == 1 ? 0x01010101U : (E::bytes == 2 ? 0x10001U : 1U));
    if constexpr (info.type == Type::uint8 && bytes > 1) {  // One instruction, and not two.
      return static_cast<int32>(pick_bytes(word, 0, 0x4440 + within % 4));
    } else {
      return E::decode(word >> 8 * (within % sizeof(Word)));
    }
  }
};

/// The first columns of the runs, and the rows, that read nothing past an edge.
template <class Of, int run>
struct Interior {
  static constexpr Footprint reach = Of::footprint;
  Position low, high;

  ST_FUNCTION explicit Interior(Position extent)
      : low{round_up(larger(0, -reach.column.first), run), larger(0, -reach.across.first),
            larger(0, -reach.along.first)},
        high{extent.column / run * run - round_up(run + larger(0, reach.column.last), run),
             extent.across - 1 - larger(0, reach.across.last),
             extent.along - 1 - larger(0, reach.along.last)} {}

  ST_FUNCTION bool has_column(int column) const {
    return column >= low.column && column <= high.column;
  }
  ST_FUNCTION bool has(Position at) const {
    return has_column(at.column) && at.across >= low.across && at.across <= high.across &&
           at.along >= low.along && at.along <= high.along;
  }
  ST_FUNCTION bool is_empty() const { return !has(low); }
  ST_FUNCTION Position nearest(Position at) const {
    return {larger(low.column, smaller(at.column, high.column)),
            larger(low.across, smaller(at.across, high.across)),
            larger(low.along, smaller(at.along, high.along))};
  }
};

/// A place that may be to the left of the image.
template <class Stencil>
struct AnyPlace : Place<Stencil> {
  ST_FUNCTION int x() const { return pixel_of<Stencil::channels>(this->at.column); }
  ST_FUNCTION int channel() const { return this->at.column - x() * Stencil::channels; }
};

template <class Stencil, class Reader, class Value>
struct TermCell : Reader {
  Value& term;

  ST_FUNCTION AnyPlace<Stencil> place() const { return {Reader::place()}; }
  template <int output, class Computed>
  ST_FUNCTION void write(Computed value) const {
    term = static_cast<Value>(value);
  }
};

template <class Stencil, class Term, class Value>
struct Terms {
  const Launch<Stencil>& launch;

  template <class Reader>
  ST_FUNCTION Value through(const Reader& reader) const {
    Value term;
    typename Term::Carry nothing;
    Term::compute(TermCell<Stencil, Reader, Value>{reader, term}, nothing, launch);
    return term;
  }

  template <bool near_border>
  ST_FUNCTION Value at(Position cell) const {
    Totals<Stencil, 1> none;
    return through(PlainCell<Stencil, near_border>{launch, none, cell});
  }

  /// Of a run that is in the `Interior`, or whose columns are if it `maps_rows`.
  template <int load_bytes, bool maps_rows, int run>
  ST_FUNCTION void of_inner_run(Position first, Value (&terms)[run]) const {
    ST_UNROLL
    for (int i = 0; i < run; ++i)
      terms[i] = through(RunCell<Stencil, run, load_bytes, maps_rows>{launch, first, i});
  }

  template <int load_bytes, int run>
  ST_FUNCTION void of_run(Position first, Value (&terms)[run]) const {
    if (Interior<Term, run>(launch.geometry.extent).has_column(first.column))
      return of_inner_run<load_bytes, true>(first, terms);
    ST_UNROLL
    for (int i = 0; i < run; ++i) terms[i] = at<true>(moved(first, {i, 0, 0}));
  }

  /// Calls `visit` with the term at each cell of `Runs` around `centre`, in their order.
  template <class Runs, int axis, bool near_border, class Visit>
  ST_FUNCTION void each(Position centre, const Visit& visit) const {
    ST_ROLLED
    for (int index = 0; index < Runs::count; ++index) {
      const CellRun run = Runs::at(index);
      ST_ROLLED
      for (int i = 0; i < run.length; ++i) visit(at<near_border>(place_in<axis>(run, i, centre)));
    }
  }

  /// Likewise, of runs along x. It loads several terms before it needs the first.
  template <class Runs, bool near_border, class Visit>
  ST_FUNCTION void each_in_rows(Position centre, const Visit& visit) const {
    constexpr int most = near_border ? 4 : 8;
    constexpr int together = Runs::longest < 2 * most ? Runs::longest : most;
    ST_ROLLED
    for (int index = 0; index < Runs::count; ++index) {
      const CellRun run = Runs::at(index);
      const auto take = [&](int first, int count) {
        const Position start = place_in<0>(run, first, centre);
        Value terms[together];
        ST_UNROLL
        for (int i = 0; i < together; ++i) {
          const int column = i * Stencil::channels;
          if constexpr (near_border) {
            terms[i] = at<true>(moved(start, {column, 0, 0}));
          } else if (i < count) {
            terms[i] = through(RunCell<Stencil, 1, 1, false>{launch, start, column});
          }
        }
        ST_UNROLL
        for (int i = 0; i < together; ++i) {
          if (i < count) visit(terms[i]);
        }
      };
      int done = 0;
      ST_ROLLED
      for (; done + together <= run.length; done += together) take(done, together);
      if (done < run.length) take(done, run.length - done);
    }
  }

  template <int axis>
  static ST_FUNCTION Position place_in(CellRun run, int index, Position centre) {
    return moved(
        centre, on_axes<Stencil>((run.x + (axis == 0 ? index : 0)) * Stencil::channels,
                                 run.y + (axis == 1 ? index : 0), run.z + (axis == 2 ? index : 0)));
  }
};

/// Whether no term of the window around `centre` reads past an edge.
template <class Term, class Wide>
ST_FUNCTION bool window_is_inside(Position centre, Position extent) {
  constexpr Footprint box = Wide::box;
  const Interior<Term, 1> interior(extent);
  return interior.has(moved(centre, {box.column.first, box.across.first, box.along.first})) &&
         interior.has(moved(centre, {box.column.last, box.across.last, box.along.last}));
}

template <class Stencil>
ST_FUNCTION int height_of(const Geometry& geometry) {
  return Stencil::dimensions == 3 ? geometry.extent.across : geometry.extent.along;
}

ST_FUNCTION int block_y(const Geometry& geometry) {
  return geometry.part_y * blocks_in_part + blockIdx.y;
}
ST_FUNCTION int block_z(const Geometry& geometry) {
  return geometry.part_z * blocks_in_part + blockIdx.z;
}

}  // namespace stenciltune::kernel
