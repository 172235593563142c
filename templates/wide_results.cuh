// From the folded values of a wide window to the kernel's outputs.
#pragma once

#include "wide_cells.cuh"

namespace stenciltune::kernel {

template <class Cell, class Value>
struct CellWithWindow : Cell {
  Value folded;

  ST_FUNCTION Value window() const { return folded; }
};

/// For a cell anywhere in the image.
template <class Stencil, class Value>
ST_FUNCTION void finish_cell(const Launch<Stencil>& launch, Position at, Value folded) {
  using Cell = PlainCell<Stencil, true>;
  Totals<Stencil, 1> none;
  const Cell cell{launch, none, at};
  const Margin<Stencil> margin{launch.geometry.extent};
  typename Stencil::Carry nothing;
  if (margin.has_column(at.column) || margin.has_row(at.across, at.along)) {
    for_each_index<Stencil::output_count>(
        [&](auto output) { cell.template write_margin<decltype(output)::value>(); });
  } else {
    Stencil::compute(CellWithWindow<Cell, Value>{cell, folded}, nothing, launch);
  }
}

/// The results of a run of columns, until they are stored together.
template <class Stencil, class Policy, int run>
struct RunResults {
  template <int output>
  struct Of {
    using E = Element<Stencil::outputs[output].type>;
    using Word = typename E::Word;
    static constexpr int elements = OutputLattice<Stencil, output>::elements;
    static constexpr int bytes =
        vector_bytes(run * elements * E::bytes, E::bytes, Policy::store_bytes);
    static constexpr int a_word = larger(1, smaller(bytes, 4) / E::bytes);
    Word values[run * elements];

    ST_FUNCTION Word word_from(int i) const {
      if constexpr (a_word == 4) {
        return pick_bytes(pick_bytes(values[i], values[i + 1], 0x40),
                          pick_bytes(values[i + 2], values[i + 3], 0x40), 0x5410);
      } else if constexpr (a_word == 2) {
        return pick_bytes(values[i], values[i + 1], E::bytes == 1 ? 0x40 : 0x5410);
      } else {
        return values[i];
      }
    }

    ST_FUNCTION void store(const Launch<Stencil>& launch, Position first) const {
      if (launch.template wanted<output>() == Wanted::nothing) return;
      char* to = row_address(launch.output(output), first.across, first.along) +
                 uint64{uint32(first.column)} * elements * E::bytes;
      ST_UNROLL
      for (int i = 0; i < run * elements; i += bytes / E::bytes) {
        Vector<Word, bytes> vector;
        ST_UNROLL
        for (int w = 0; w < vector.count; ++w) vector.words[w] = word_from(i + w * a_word);
        store_words<bytes>(to + i * E::bytes, vector.words);
      }
    }
  };
  using All = PerImage<Of, Stencil::output_count>;

  struct Cell : RunCell<Stencil, run, Policy::load_bytes, false> {
    All& results;

    template <int output, int element = 0, class Value>
    ST_FUNCTION void write(Value value) const {
      results.template at<output>().values[this->index * Of<output>::elements + element] =
          Of<output>::E::encode(value);
    }
  };
};

/// The runs that `finish_inner_run` can take.
template <class Stencil, int run>
ST_FUNCTION Interior<Stencil, run> interior_of_results(Position extent) {
  Position whole_cells = extent;  // The last one may cover only a part of a finer image's pixels.
  for_each_index<Stencil::input_count>([&](auto input) {
    if (InputLattice<Stencil, decltype(input)::value>::is_strided)
      whole_cells = moved(extent, on_axes<Stencil>(-1, -1, Stencil::dimensions == 3 ? -1 : 0));
  });
  return Interior<Stencil, run>(whole_cells);
}

template <class Stencil, class Policy, class Value, int run>
ST_FUNCTION void finish_inner_run(const Launch<Stencil>& launch, Position first,
                                  const Value (&folded)[run]) {
  using Results = RunResults<Stencil, Policy, run>;
  typename Results::All results;
  typename Stencil::Carry nothing;
  ST_UNROLL
  for (int i = 0; i < run; ++i) {
    using Cell = CellWithWindow<typename Results::Cell, Value>;
    Stencil::compute(Cell{{{launch, first, i}, results}, folded[i]}, nothing, launch);
  }
  for_each_index<Stencil::output_count>(
      [&](auto output) { results.template at<decltype(output)::value>().store(launch, first); });
}

/// For a run that may reach past the image, or lie wholly outside.
template <class Stencil, class Policy, class Value, int run>
ST_FUNCTION void finish_run(const Launch<Stencil>& launch, Position first,
                            const Value (&folded)[run]) {
  const Position extent = launch.geometry.extent;
  if (interior_of_results<Stencil, run>(extent).has(first)) {
    finish_inner_run<Stencil, Policy>(launch, first, folded);
  } else if (!is_before(first, extent)) {
    return;
  } else if constexpr (run > tile_run) {  // The warp at an edge holds up its whole strip.
    ST_UNROLL
    for (int i = 0; i < run; ++i) {
      if (is_before(moved(first, {i, 0, 0}), extent))
        finish_cell(launch, moved(first, {i, 0, 0}), folded[i]);
    }
  } else {
    ST_ROLLED
    for (int i = 0; i < run && is_before(moved(first, {i, 0, 0}), extent); ++i) {
      Value own = folded[0];
      ST_UNROLL
      for (int other = 1; other < run; ++other) own = i == other ? folded[other] : own;
      finish_cell(launch, moved(first, {i, 0, 0}), own);
    }
  }
}

}  // namespace stenciltune::kernel
