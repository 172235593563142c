// Reads whose place is known only when the kernel runs. None can leave what it reads from.
#pragma once

#include "places.cuh"

namespace stenciltune::kernel {

/// The nearest index from 0 to `count - 1`. An unsigned one takes an instruction less.
ST_FUNCTION uint32 nearest_index(uint32 index, int count) {
  return minimum<uint32>(index, count - 1);
}
ST_FUNCTION uint32 nearest_index(int32 index, int count) {
  return maximum(0, minimum(index, count - 1));
}

template <Type type, class Integer>
ST_FUNCTION auto table_item(const Image& table, Integer index) {
  using E = Element<type>;
  typename E::Word word;
  load_words<E::bytes>(&word,
                       table.data + uint64{nearest_index(index, table.extent.column)} * E::bytes);
  // The load has already cleared the upper bits, which the compiler does not see.
  if constexpr (type == Type::uint8 || type == Type::uint16 || type == Type::boolean) {
    return static_cast<int32>(word);
  } else {
    return E::decode(word);
  }
}

/// One channel of the pixel at `at`. `Of` has the image's `type`, `borders`, `border_bits`, and
/// `channels` that are interleaved.
template <class Of>
ST_FUNCTION auto gather(Image image, Position at, int channel) {
  if constexpr (Of::channels == 1) {
    image.data += channel * image.channel_pitch;
  } else {
    at.column = at.column * Of::channels + channel;
  }
  const ImageEdges<Of, Of::channels> edges{image.extent};
  return Element<Of::type>::decode(edges.template load<Of::type>(image, at, Of::border_bits));
}

}  // namespace stenciltune::kernel
