// The plain kernel: each cell loads every neighbour that it reads, one element at a time. It
// serves any stencil and alignment, and is the reference for the others at full size.
#pragma once

#include "look_up.cuh"
#include "totals.cuh"

namespace stenciltune::kernel {

template <class Stencil, bool near_border>
struct PlainCell {
  const Launch<Stencil>& launch;
  Totals<Stencil, 1>& totals;
  Position at;

  ST_FUNCTION Place<Stencil> place() const {
    return {at, launch.geometry.extent, launch.geometry.step};
  }

  template <int input, int element = 0>
  ST_FUNCTION auto read(int dx, int dy, int dz) const {
    constexpr Input info = Stencil::inputs[input];
    using E = Element<info.type>;
    using L = InputLattice<Stencil, input>;
    const Image& image = launch.input(input);
    const Position offset =
        on_axes<Stencil>(dx * Stencil::channels * L::elements + element, dy, dz);
    const Position row =
        L::first_of({at.column, at.across + offset.across, at.along + offset.along});
    typename E::Word word;
    if constexpr (!near_border) {
      const char* centre =
          row_address(image, row.across, row.along) + static_cast<int64>(row.column) * E::bytes;
      load_words<E::bytes>(&word, centre + offset.column * E::bytes);
    } else {
      const Edges<Stencil, input, Wrapping::by_remainder> edges{L::extent(launch.geometry, image)};
      word = edges.template load<info.type>(
          image, {row.column + offset.column, row.across, row.along}, info.border_bits);
    }
    return E::decode(word);
  }

  template <int output, int element = 0, class Value>
  ST_FUNCTION void write(Value value) const {
    using E = Element<Stencil::outputs[output].type>;
    if constexpr (Stencil::outputs[output].reduction == Reduction::none) {
      store<output>(in_output<output>(element), E::encode(value));
    } else {
      totals.template at<output>(0).add({E::decode(E::encode(value))});
    }
  }

  template <int output>
  ST_FUNCTION void write_margin() const {
    for (int element = 0; element < OutputLattice<Stencil, output>::elements; ++element) {
      const Position to = in_output<output>(element);
      typename Element<Stencil::outputs[output].type>::Word word;
      if (load_margin_cell<Stencil, output>(launch, to, word)) store<output>(to, word);
    }
  }

  template <int output>
  ST_FUNCTION Position in_output(int element) const {
    const Position first = OutputLattice<Stencil, output>::first_of(at);
    return {first.column + element, first.across, first.along};
  }

  template <int output, class Word>
  ST_FUNCTION void store(Position to, Word word) const {
    using E = Element<Stencil::outputs[output].type>;
    const Image& image = launch.output(output);
    if (launch.template wanted<output>() == Wanted::nothing) return;
    if (OutputLattice<Stencil, output>::is_strided && !is_before(to, image.extent)) return;
    char* row = row_address(image, to.across, to.along);
    store_words<E::bytes>(row + static_cast<int64>(to.column) * E::bytes, &word);
  }
};

template <class Stencil>
ST_FUNCTION bool reads_only_inside(Position at, Position extent) {
  constexpr Footprint reach = Stencil::footprint;
  Position spare{};  // The last cell of an axis may cover only a part of a finer image's pixels.
  for_each_index<Stencil::input_count>([&](auto input) {
    if (InputLattice<Stencil, decltype(input)::value>::is_strided)
      spare = {1, Stencil::dimensions == 3 ? 1 : 0, 1};
  });
  return at.column + reach.column.first >= 0 && at.across + reach.across.first >= 0 &&
         at.along + reach.along.first >= 0 &&
         is_before({at.column + reach.column.last + spare.column,
                    at.across + reach.across.last + spare.across,
                    at.along + reach.along.last + spare.along},
                   extent);
}

template <class Stencil>
ST_FUNCTION void compute_plain_cell(const Launch<Stencil>& launch, Totals<Stencil, 1>& totals,
                                    Position at) {
  const Margin<Stencil> margin{launch.geometry.extent};
  const PlainCell<Stencil, true> at_edge{launch, totals, at};
  typename Stencil::Carry nothing;
  if (reads_only_inside<Stencil>(at, margin.extent)) {
    Stencil::compute(PlainCell<Stencil, false>{launch, totals, at}, nothing, launch);
  } else if (margin.has_column(at.column) || margin.has_row(at.across, at.along)) {
    for_each_index<Stencil::output_count>(
        [&](auto output) { at_edge.template write_margin<decltype(output)::value>(); });
  } else {
    Stencil::compute(at_edge, nothing, launch);
  }
}

template <class Stencil, class Policy>
ST_FUNCTION void plain(const Launch<Stencil>& launch, Totals<Stencil, 1>& totals) {
  const Position extent = launch.geometry.extent;
  const Position thread = thread_in_grid<Stencil>(launch.geometry);
  constexpr int columns = Policy::repeats * Policy::run;
  ST_ROLLED
  for (int cell = 0; cell < columns * Policy::across * Policy::along; ++cell) {
    const int row = cell / columns;
    const Position at{strided_column<Policy>(cell % columns / Policy::run) + cell % Policy::run,
                      thread.across * Policy::across + row % Policy::across,
                      thread.along * Policy::along + row / Policy::across};
    if (is_before(at, extent)) compute_plain_cell<Stencil>(launch, totals, at);
  }
}

}  // namespace stenciltune::kernel
