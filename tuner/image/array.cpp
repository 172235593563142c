#include "image/array.hpp"

#include "base/names.hpp"

namespace stenciltune::core {
namespace {

/// By their first bytes.
constexpr Names<std::string_view, 7> other_formats{{{"\xff\xd8\xff", "a JPEG"},
                                                    {"II*", "a TIFF"},
                                                    {std::string_view("MM\0*", 4), "a TIFF"},
                                                    {"GIF8", "a GIF"},
                                                    {"BM", "a BMP"},
                                                    {"RIFF", "a WebP or other RIFF"},
                                                    {"PK\3\4", "an .npz or other zip"}}};

}  // namespace

Array read_image(const Path& path) {
  const auto bytes = read_file(path, max_image_bytes);
  try {
    if (bytes.starts_with("\x89PNG")) return decode_png(bytes);
    if (bytes.starts_with("\x93NUMPY")) return decode_npy(bytes);
    for (const auto& [start, format] : other_formats) {
      if (bytes.starts_with(start)) refuse("is {} file; convert it to PNG or .npy", format);
    }
    refuse("is neither a PNG nor a .npy file");
  } catch (const Error& error) {
    refuse("{}: {}", path.string(), error.what());
  }
}

void check_writable(const Path& path, const Array& array) {
  const auto extension = lower_case(path.extension().string());
  if (extension == ".npy") return;
  if (extension != ".png") refuse("{}: the name must end in .png or .npy", path.string());
  if (array.type != ElementType::uint8 && array.type != ElementType::uint16) {
    refuse("{}: a PNG holds uint8 or uint16, not {}; write a .npy file", path.string(),
           to_string(array.type));
  }
  if (array.shape.size() != (array.has_channel_axis ? 3 : 2))
    refuse("{}: a PNG holds one 2D image; write a .npy file", path.string());
}

void write_image(const Path& path, const Array& array) {
  check_writable(path, array);
  write_file(path, lower_case(path.extension().string()) == ".png" ? encode_png(array)
                                                                   : encode_npy(array));
}

}  // namespace stenciltune::core
