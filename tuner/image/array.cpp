#include "image/array.hpp"

#include <algorithm>
#include <array>

#include "base/names.hpp"
#include "image/picture.hpp"

namespace stenciltune::core {
namespace {

using namespace std::string_view_literals;

int axes_of_cells(const Array& array) {
  return static_cast<int>(array.shape.size()) - (array.has_channel_axis ? 1 : 0);
}

/// What a format holds, if not this array. Else it is empty.
std::string png_limit(const Array& array) {
  if (array.type != ElementType::uint8 && array.type != ElementType::uint16)
    return "a PNG holds uint8 or uint16, not " + to_string(array.type);
  if (channels_of(array) > 4)
    return fmt::format("a PNG holds up to 4 channels, not {}", channels_of(array));
  return axes_of_cells(array) == 2 ? "" : "a PNG holds one 2D image";
}

std::string jpeg_limit(const Array& array) {
  constexpr int longest_side = 65500;
  if (array.type != ElementType::uint8) return "a JPEG holds uint8, not " + to_string(array.type);
  if (axes_of_cells(array) != 2) return "a JPEG holds one 2D image";
  if (channels_of(array) != 1 && channels_of(array) != 3)
    return fmt::format("a JPEG holds 1 or 3 channels, not {}", channels_of(array));
  return std::max(array.shape[0], array.shape[1]) <= longest_side
             ? ""
             : fmt::format("a JPEG holds at most {} pixels a side", longest_side);
}

std::string tiff_limit(const Array& array) {
  if (array.type == ElementType::boolean || array.type == ElementType::bfloat16)
    return "a TIFF cannot hold " + to_string(array.type);
  return axes_of_cells(array) >= 2 ? "" : "a TIFF holds 2D images";
}

struct Format {
  std::vector<std::string_view> starts;
  std::vector<std::string_view> extensions;
  Array (*decode)(std::string_view);
  std::string (*encode)(const Array&);
  std::string (*limit)(const Array&);
};

const std::array<Format, 4> formats{{
    {{"\x93NUMPY"}, {".npy"}, decode_npy, encode_npy, nullptr},
    {{"\x89PNG"}, {".png"}, decode_png, encode_png, png_limit},
    {{"\xff\xd8\xff"}, {".jpg", ".jpeg"}, decode_jpeg, encode_jpeg, jpeg_limit},
    {{"II*", "MM\0*"sv, "II+", "MM\0+"sv}, {".tif", ".tiff"}, decode_tiff, encode_tiff, tiff_limit},
}};

/// By their first bytes.
constexpr Names<std::string_view, 4> other_formats{{{"GIF8", "a GIF"},
                                                    {"BM", "a BMP"},
                                                    {"RIFF", "a WebP or other RIFF"},
                                                    {"PK\3\4", "an .npz or other zip"}}};

const Format& format_to_write(const Path& path, const Array& array) {
  const auto extension = lower_case(path.extension().string());
  for (const auto& format : formats) {
    if (std::count(format.extensions.begin(), format.extensions.end(), extension) == 0) continue;
    if (const auto limit = format.limit != nullptr ? format.limit(array) : ""; !limit.empty())
      refuse("{}: {}; write a .npy file", path.string(), limit);
    return format;
  }
  refuse("{}: the name must end in .png, .jpg, .tif or .npy", path.string());
}

}  // namespace

Array read_image(const Path& path) {
  const auto bytes = read_file(path, max_image_bytes);
  try {
    for (const auto& format : formats) {
      for (const auto start : format.starts) {
        if (bytes.starts_with(start)) return format.decode(bytes);
      }
    }
    for (const auto& [start, format] : other_formats) {
      if (bytes.starts_with(start)) refuse("is {} file; convert it to PNG or .npy", format);
    }
    refuse("is not a PNG, JPEG, TIFF or .npy file");
  } catch (const Error& error) {
    refuse("{}: {}", path.string(), error.what());
  }
}

void check_writable(const Path& path, const Array& array) { format_to_write(path, array); }

void write_image(const Path& path, const Array& array) {
  write_file(path, format_to_write(path, array).encode(array));
}

}  // namespace stenciltune::core
