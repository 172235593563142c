// The steps of `decode_npy`, for a reader of a part of a file.
#pragma once

#include "image/array.hpp"

namespace stenciltune::core {

struct NpyHeader {
  Array array;                   ///< With no bytes.
  std::uint64_t bytes = 0;       ///< Before the data.
  std::uint64_t data_bytes = 0;  ///< Or, if they would overflow, more than any file has.
  bool is_column_major = false;
  bool is_big_endian = false;
};

bool is_npy(std::string_view start);
NpyHeader decode_npy_header(std::string_view start);
/// The elements of a box of that shape, from the file's orders.
std::string in_native_order(const NpyHeader& header, const std::vector<std::int64_t>& shape,
                            std::string bytes);

}  // namespace stenciltune::core
