#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.hpp"
#include "base/text.hpp"
#include "image/picture.hpp"
#include "image/tiff_file.hpp"

namespace stenciltune::core {
namespace {

int sample_format_of(ElementType type) {
  if (is_real(type)) return SAMPLEFORMAT_IEEEFP;
  return lowest(type) < 0 ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
}

/// Reads the current page of a file.
class TiffPage {
 public:
  explicit TiffPage(const TiffFile& file) : file_(file) {}

  /// `count` is that of the pages so far, with this one.
  Array read(std::int64_t count) const {
    const bool is_plain = colours_ == PHOTOMETRIC_MINISBLACK || colours_ == PHOTOMETRIC_RGB ||
                          colours_ == PHOTOMETRIC_MINISWHITE || colours_ == PHOTOMETRIC_CFA;
    if (!is_plain && bits_ > 8) refuse("is a TIFF of {} bits that is neither grey nor RGB", bits_);
    if (file_.tag<std::uint32_t>(TIFFTAG_IMAGEDEPTH) > 1)
      refuse("holds a volume in one page; save it as a stack of pages");
    require_every_piece();
    const int orientation = file_.tag(TIFFTAG_ORIENTATION);
    return upright(is_plain && bits_ >= 8 ? samples(count) : converted(count, orientation),
                   orientation);
  }

 private:
  /// For a strip or tile that is not listed, libtiff would read the start of the file.
  void require_every_piece() const {
    auto* tiff = file_.get();
    const auto count = TIFFIsTiled(tiff) != 0 ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    for (std::uint32_t i = 0; i < count; ++i) TiffFile::require(TIFFGetStrileOffset(tiff, i) != 0);
  }

  ElementType sample_type() const {
    using enum ElementType;
    const int format = file_.tag(TIFFTAG_SAMPLEFORMAT);
    for (const auto type : {uint8, int8, uint16, int16, int32, uint32, half, float32, float64}) {
      if (8 * size_of(type) == bits_ && sample_format_of(type) == format) return type;
    }
    refuse("holds {}-bit {} samples, which no stencil takes", bits_,
           format == SAMPLEFORMAT_UINT  ? "unsigned"
           : format == SAMPLEFORMAT_INT ? "signed"
                                        : "complex or other");
  }

  /// A strip is a tile as wide as the image. A tile has all channels, or one.
  Array samples(std::int64_t count) const {
    auto* tiff = file_.get();
    const int channels = file_.tag(TIFFTAG_SAMPLESPERPIXEL);
    auto page = empty_picture(sample_type(), width_, height_, channels, count);
    const bool is_tiled = TIFFIsTiled(tiff) != 0;
    const std::uint64_t columns = is_tiled ? file_.tag<std::uint32_t>(TIFFTAG_TILEWIDTH) : width_;
    const std::uint64_t rows =
        is_tiled ? file_.tag<std::uint32_t>(TIFFTAG_TILELENGTH)
                 : std::min<std::uint64_t>(height_, file_.tag<std::uint32_t>(TIFFTAG_ROWSPERSTRIP));
    const int planes = file_.tag(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? channels : 1;
    const std::size_t pixel = channels * size_of(page.type);
    const std::size_t piece = pixel / planes;
    TiffFile::require(columns > 0 && rows > 0 && columns * rows <= max_image_bytes / piece);
    const auto tile_bytes = static_cast<tmsize_t>(columns * rows * piece);
    // Memory is touched only once data has come, which a damaged file's size does not promise.
    const auto tile = std::make_unique_for_overwrite<char[]>(tile_bytes);
    std::uint32_t index = 0;
    for (int plane = 0; plane < planes; ++plane) {
      for (std::uint64_t top = 0; top < height_; top += rows) {
        for (std::uint64_t left = 0; left < width_; left += columns) {
          const auto used_rows = std::min(rows, height_ - top);
          const auto read = (is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
              tiff, index++, tile.get(), tile_bytes);
          TiffFile::require(read >= static_cast<tmsize_t>(used_rows * columns * piece));
          page.bytes.resize(std::max(page.bytes.size(), (top + used_rows) * width_ * pixel));
          for (std::uint64_t y = 0; y < used_rows; ++y) {
            for (std::uint64_t x = 0; x < std::min(columns, width_ - left); ++x) {
              std::memcpy(&page.bytes[((top + y) * width_ + left + x) * pixel + plane * piece],
                          &tile[(y * columns + x) * piece], piece);
            }
          }
        }
      }
    }
    if (colours_ == PHOTOMETRIC_MINISWHITE && sample_format_of(page.type) == SAMPLEFORMAT_UINT) {
      for (std::size_t at = 0; at < page.bytes.size(); ++at) {
        if (at % pixel < bits_ / 8U) page.bytes[at] = static_cast<char>(~page.bytes[at]);
      }
    }
    return page;
  }

  /// Palettes, inks, YCbCr and grey of a few bits, as libtiff turns them into RGB.
  Array converted(std::int64_t count, int orientation) const {
    const int channels =
        colours_ == PHOTOMETRIC_MINISBLACK || colours_ == PHOTOMETRIC_MINISWHITE ? 1 : 3;
    auto page = empty_picture(ElementType::uint8, width_, height_, channels, count);
    const auto pixels = std::make_unique_for_overwrite<std::uint32_t[]>(width_ * height_);
    // Asked for the file's own orientation, it turns nothing.
    TiffFile::require(
        TIFFReadRGBAImageOriented(file_.get(), width_, height_, pixels.get(), orientation, 1) != 0);
    page.bytes.resize(width_ * height_ * channels);
    for (std::size_t at = 0; at < page.bytes.size(); ++at)
      page.bytes[at] = static_cast<char>(pixels[at / channels] >> 8 * (at % channels));
    return page;
  }

  const TiffFile& file_;
  std::uint64_t width_ = file_.tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
  std::uint64_t height_ = file_.tag<std::uint32_t>(TIFFTAG_IMAGELENGTH);
  int bits_ = file_.tag(TIFFTAG_BITSPERSAMPLE);
  int colours_ = file_.tag(TIFFTAG_PHOTOMETRIC);
};

/// One of the counts that ImageJ writes in a description, or 1.
std::int64_t imagej_count(const std::string& description, std::string_view key) {
  for (const auto& line : split(description, '\n')) {
    if (description.starts_with("ImageJ=") && line.starts_with(fmt::format("{}=", key)))
      return parse_integer(split(line, '=')[1]).value_or(1);
  }
  return 1;
}

/// ImageJ and tifffile can list only the first page of a large stack, and say so here.
bool lists_too_few(const std::string& description, std::int64_t pages) {
  return pages < imagej_count(description, "images") ||
         description.find(R"("truncated": true)") != std::string::npos;
}

bool mixes_axes(const std::string& description) {
  return std::ranges::count_if(std::array{"channels", "slices", "frames"}, [&](const char* key) {
           return imagej_count(description, key) > 1;
         }) > 1;
}

std::string page_text(const Array& page) {
  return fmt::format("{}x{} with {} channel(s) of {}", page.shape[1], page.shape[0],
                     channels_of(page), to_string(page.type));
}

}  // namespace

Array decode_tiff(std::string_view bytes) {
  const TiffFile file(std::string(bytes), "r");
  const auto* text = file.tag<const char*>(TIFFTAG_IMAGEDESCRIPTION);
  const std::string description = text != nullptr ? text : "";
  Array stack;
  std::int64_t count = 0;
  for (bool has_more = true; has_more;) {
    const auto role = file.tag<std::uint32_t>(TIFFTAG_SUBFILETYPE);
    if ((role & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0) {
      auto page = TiffPage(file).read(++count);
      if (count > 1 && (page.shape != stack.shape || page.type != stack.type))
        refuse("page {} is {}, but the first is {}", count, page_text(page), page_text(stack));
      if (count > 1) stack.bytes += page.bytes;
      if (count == 1) stack = std::move(page);
    }
    has_more = TIFFLastDirectory(file.get()) == 0;
    if (has_more) TiffFile::require(TIFFReadDirectory(file.get()) != 0);
  }
  if (count == 0) refuse("holds only previews and masks");
  if (lists_too_few(description, count))
    refuse("is a stack that lists only {} of its pages; save it whole, as a BigTIFF or .npy",
           count);
  if (count > 1 && mixes_axes(description))
    refuse(
        "is a hyperstack, whose pages mix channels, slices or frames; split it, or save it as "
        ".npy");
  stack.is_stack = count > 1;
  if (stack.is_stack) stack.shape.insert(stack.shape.begin(), count);
  return stack;
}

std::string encode_tiff(const Array& array) {
  constexpr std::size_t most_classic_bytes =
      0xe000'0000;  // Offsets have 32 bits, and tags take some.
  const int channels = channels_of(array);
  const auto extents = array.shape.end() - (array.has_channel_axis ? 3 : 2);
  const auto height = static_cast<std::uint32_t>(extents[0]);
  const auto width = static_cast<std::uint32_t>(extents[1]);
  const auto row_bytes = std::size_t{width} * channels * size_of(array.type);
  TiffFile file({}, array.bytes.size() > most_classic_bytes ? "w8" : "w");
  auto* tiff = file.get();
  for (std::size_t at = 0; at < array.bytes.size();) {
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, height);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, channels);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8 * size_of(array.type));
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, sample_format_of(array.type));
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                 channels < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
    const std::uint16_t alpha = EXTRASAMPLE_UNASSALPHA;
    if (channels % 2 == 0) TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &alpha);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, TIFFDefaultStripSize(tiff, 0));
    for (std::uint32_t row = 0; row < height; ++row, at += row_bytes)
      TiffFile::require(TIFFWriteScanline(tiff, const_cast<char*>(&array.bytes[at]), row, 0) == 1);
    TiffFile::require(TIFFWriteDirectory(tiff) == 1);
  }
  return file.close();
}

}  // namespace stenciltune::core
