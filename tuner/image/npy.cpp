#include "image/npy.hpp"

#include <algorithm>
#include <cstring>

#include "base/names.hpp"
#include "base/size.hpp"
#include "expr/evaluate.hpp"

namespace stenciltune::core {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr Names<ElementType, 12> type_codes{{
    {"u1", ElementType::uint8},
    {"i1", ElementType::int8},
    {"u2", ElementType::uint16},
    {"i2", ElementType::int16},
    {"i4", ElementType::int32},
    {"f2", ElementType::half},
    {"f4", ElementType::float32},
    {"f8", ElementType::float64},
    {"b1", ElementType::boolean},
    {"u4", ElementType::uint32},
    {"i8", ElementType::int64},
    {"V2", ElementType::bfloat16},  // NumPy has no such type, and saves that of ml_dtypes so.
}};

/// The header is a Python dict of literals, which reads as a list of keys and values.
Value header_value(std::string_view header, const std::string& key) {
  auto text = std::string(trim(header));
  for (const auto& [from, to] : {std::pair{'{', '['}, {'}', ']'}, {':', ','}})
    std::replace(text.begin(), text.end(), from, to);
  try {
    Environment no_names;
    const auto items = evaluate(text, no_names).list();
    for (std::size_t i = 0; i + 1 < items.size(); i += 2) {
      if (items[i].text() == key) return items[i + 1];
    }
  } catch (const Error& error) {
    refuse("its .npy header cannot be read: {}", error.what());
  }
  refuse("its .npy header has no '{}'", key);
}

ElementType type_of(const Value& description) {
  if (!description.is_text() || description.text().size() < 2)
    refuse("holds records, not an image");
  const auto code = description.text().substr(1);
  for (const auto& [name, type] : type_codes) {
    if (name == code) return type;
  }
  constexpr Names<std::string_view, 3> others{
      {{"u8", "uint64"}, {"c8", "complex64"}, {"c16", "complex128"}}};
  const auto* other = std::find_if(others.begin(), others.end(),
                                   [&](const auto& entry) { return entry.first == code; });
  refuse("its type {} is not one that a stencil can read; convert it with astype()",
         quote(other != others.end() ? other->second : code));
}

std::string from_column_major(std::string_view bytes, const std::vector<std::int64_t>& shape,
                              std::size_t element_size) {
  std::string result(bytes.size(), '\0');
  for (std::size_t from = 0; from < bytes.size() / element_size; ++from) {
    std::size_t to = 0;
    std::size_t rest = from;
    for (const auto extent : shape) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    bytes.copy(&result[to * element_size], element_size, from * element_size);
  }
  return result;
}

}  // namespace

bool is_npy(std::string_view start) { return start.starts_with(magic); }

NpyHeader decode_npy_header(std::string_view start) {
  auto bytes = start;
  const auto take = [&](std::uint64_t count) {
    if (count > bytes.size()) refuse("the file is cut short");
    const auto taken = bytes.substr(0, count);
    bytes.remove_prefix(count);
    return taken;
  };
  const int version = static_cast<unsigned char>(take(magic.size() + 2)[magic.size()]);
  if (version < 1 || version > 3) refuse(".npy version {} is not known", version);
  const auto length_bytes = take(version == 1 ? 2 : 4);
  std::uint32_t header_length = 0;
  std::memcpy(&header_length, length_bytes.data(), length_bytes.size());
  const auto header = take(header_length);

  const auto description = header_value(header, "descr");
  Array array{type_of(description), {}, {}};
  std::uint64_t size = size_of(array.type);
  const auto shape = header_value(header, "shape");
  for (const auto& extent : shape.list()) {
    if (extent.integer() < 1 || extent.integer() > max_extent)
      refuse("an extent of {} is not from 1 to {}", extent.integer(), max_extent);
    array.shape.push_back(extent.integer());
    if (__builtin_mul_overflow(size, extent.integer(), &size) || size > INT64_MAX) size = INT64_MAX;
  }
  return {array, start.size() - bytes.size(), size, header_value(header, "fortran_order").truth(),
          description.text()[0] == '>'};
}

std::string in_native_order(const NpyHeader& header, const std::vector<std::int64_t>& shape,
                            std::string bytes) {
  const int element_size = size_of(header.array.type);
  if (header.is_column_major) bytes = from_column_major(bytes, shape, element_size);
  for (auto element = bytes.begin(); header.is_big_endian && element < bytes.end();
       element += element_size)
    std::reverse(element, element + element_size);
  return bytes;
}

Array decode_npy(std::string_view bytes) {
  const auto header = decode_npy_header(bytes);
  if (bytes.size() - header.bytes < header.data_bytes) refuse("the file is cut short");
  auto array = header.array;
  array.bytes = in_native_order(header, array.shape,
                                std::string(bytes.substr(header.bytes, header.data_bytes)));
  return array;
}

std::string encode_npy(const Array& array) {
  std::string shape;
  for (const auto extent : array.shape) shape += fmt::format("{}, ", extent);
  shape.erase(shape.size() - (array.shape.size() == 1 ? 1 : 2));
  auto header =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}), }}",
                  size_of(array.type) == 1 ? '|' : '<', name_in(type_codes, array.type), shape);
  const std::size_t preamble = magic.size() + 4;
  header.resize(round_up<std::size_t>(preamble + header.size() + 1, 64) - preamble, ' ');
  header.back() = '\n';
  const std::string version_and_length{1, 0, static_cast<char>(header.size() & 0xff),
                                       static_cast<char>(header.size() >> 8)};
  return std::string(magic) + version_and_length + header + array.bytes;
}

}  // namespace stenciltune::core
