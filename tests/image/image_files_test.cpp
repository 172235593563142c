#include <png.h>

#include "support/shown_images.hpp"

namespace stenciltune::core {
namespace {

using namespace std::string_literals;

struct PngRecipe {
  int colour_type;
  int bit_depth;
  int width;
  std::vector<std::string> rows;  ///< As they are stored.
  bool is_interlaced = false;
  bool has_transparency = false;
};

/// It also states a gamma, which must not change the values.
std::string png_of(PngRecipe recipe) {
  std::string bytes;
  auto* png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  auto* info = png_create_info_struct(png);
  const auto append = [](png_structp writer, png_bytep data, std::size_t count) {
    static_cast<std::string*>(png_get_io_ptr(writer))->append(data, data + count);
  };
  png_set_write_fn(png, &bytes, append, [](png_structp) {});
  png_set_IHDR(png, info, recipe.width, recipe.rows.size(), recipe.bit_depth, recipe.colour_type,
               recipe.is_interlaced ? PNG_INTERLACE_ADAM7 : PNG_INTERLACE_NONE, 0, 0);
  png_set_gAMA(png, info, 0.7);
  const std::array<png_color, 2> palette{{{1, 2, 3}, {40, 50, 60}}};
  const png_byte first_alpha = 7;
  if (recipe.colour_type == PNG_COLOR_TYPE_PALETTE) png_set_PLTE(png, info, palette.data(), 2);
  if (recipe.has_transparency) png_set_tRNS(png, info, &first_alpha, 1, nullptr);
  std::vector<png_bytep> rows;
  rows.reserve(recipe.rows.size());
  for (auto& row : recipe.rows) rows.push_back(reinterpret_cast<png_bytep>(row.data()));
  png_set_rows(png, info, rows.data());
  png_write_png(png, info, PNG_TRANSFORM_IDENTITY, nullptr);
  png_destroy_write_struct(&png, &info);
  return bytes;
}

std::string npy_of(const std::string& type, const std::string& shape, const std::string& data,
                   const std::string& is_fortran = "False", char version = 1) {
  auto header =
      fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}", type, is_fortran, shape);
  header.resize(version == 1 ? 117 : 115, ' ');
  return "\x93NUMPY"s + version + '\0' + (version == 1 ? "v\0"s : "t\0\0\0"s) + header + "\n" +
         data;
}

TEST(PngFile, EveryKindGivesItsStoredValues) {
  EXPECT_EQ(reading_of(png_of({PNG_COLOR_TYPE_GRAY, 8, 3, {"\1\2\3", "\4\5\6"}})),
            "uint8 2x3: 1 2 3 4 5 6");
  EXPECT_EQ(reading_of(png_of({PNG_COLOR_TYPE_GRAY, 8, 3, {"\1\2\3", "\4\5\6", "\7\1\2"}, true})),
            "uint8 3x3: 1 2 3 4 5 6 7 1 2");
  EXPECT_EQ(reading_of(png_of({PNG_COLOR_TYPE_GRAY, 1, 3, {"\xa0"}})), "uint8 1x3: 255 0 255");
  EXPECT_EQ(reading_of(png_of({PNG_COLOR_TYPE_GRAY, 16, 1, {"\1\2"}})), "uint16 1x1: 258");
  EXPECT_EQ(reading_of(png_of({PNG_COLOR_TYPE_GRAY_ALPHA, 8, 1, {"\1\2"}})), "uint8 1x1x2: 1 2");
  EXPECT_EQ(reading_of(png_of({PNG_COLOR_TYPE_RGB, 16, 1, {"\1\2\3\4\5\6"}})),
            "uint16 1x1x3: 258 772 1286");
  EXPECT_EQ(reading_of(png_of({PNG_COLOR_TYPE_RGBA, 8, 1, {"\1\2\3\4"}})), "uint8 1x1x4: 1 2 3 4");
  EXPECT_EQ(reading_of(png_of({PNG_COLOR_TYPE_PALETTE, 4, 2, {"\x10"}})),
            "uint8 1x2x3: 40 50 60 1 2 3");
  EXPECT_EQ(reading_of(png_of({PNG_COLOR_TYPE_PALETTE, 8, 2, {"\1\0"s}, false, true})),
            "uint8 1x2x4: 40 50 60 255 1 2 3 7");
}

TEST(PngFile, DamageIsRefused) {
  auto bytes = png_of({PNG_COLOR_TYPE_GRAY, 8, 3, {"\1\2\3", "\4\5\6"}});
  EXPECT_THAT(reading_of(bytes.substr(0, bytes.size() - 20)), HasSubstr("the file is cut short"));
  bytes[bytes.find("IDAT") + 9] ^= 1;
  EXPECT_THAT(reading_of(bytes), HasSubstr("is not a valid PNG"));
}

TEST(NpyFile, EveryLayoutThatNumPyWritesIsRead) {
  EXPECT_EQ(reading_of(npy_of("'|u1'", "(2, 3)", "\1\2\3\4\5\6")), "uint8 2x3: 1 2 3 4 5 6");
  EXPECT_EQ(reading_of(npy_of("'|u1'", "(2, 3)", "\1\4\2\5\3\6", "True")),
            "uint8 2x3: 1 2 3 4 5 6");
  EXPECT_EQ(reading_of(npy_of("'|i1'", "(2, 2, 2)", "\1\5\3\7\2\6\4\xff", "True")),
            "int8 2x2x2: 1 2 3 4 5 6 7 -1");
  EXPECT_EQ(reading_of(npy_of("'>i2'", "(2,)", "\1\2\xff\xfe")), "int16 2: 258 -2");
  EXPECT_EQ(reading_of(npy_of("'<f2'", "(1, 1)", "\0\x3e"s, "False", 2)), "half 1x1: 1.5");
  EXPECT_EQ(reading_of(npy_of("'>f4'", "(1, 1)", "\xc0\x20\0\0"s, "False", 3)), "float 1x1: -2.5");
  EXPECT_EQ(reading_of(npy_of("'|b1'", "(1, 2)", "\1\0"s)), "bool 1x2: 1 0");
}

TEST(NpyFile, WhatIsNoImageIsRefusedByName) {
  EXPECT_THAT(reading_of(npy_of("'<u8'", "(1,)", "12345678")), HasSubstr("its type 'uint64'"));
  EXPECT_THAT(reading_of(npy_of("'|O'", "(1,)", "12345678")), HasSubstr("its type 'O'"));
  EXPECT_THAT(reading_of(npy_of("[('a', '|u1')]", "(1,)", "1")), HasSubstr("holds records"));
  EXPECT_THAT(reading_of(npy_of("'|u1'", "(0, 3)", "")), HasSubstr("an extent of 0"));
  EXPECT_THAT(reading_of(npy_of("'<f8'", "(99999999, 99999999)", "1")), HasSubstr("cut short"));
  EXPECT_THAT(reading_of("PK\3\4...."), HasSubstr("is an .npz"));
  EXPECT_THAT(reading_of("GIF89a"), HasSubstr("is a GIF file; convert it"));
  EXPECT_THAT(reading_of(""), HasSubstr("is not a PNG, JPEG, TIFF or .npy file"));
}

TEST(ImageFile, IsWrittenAsNumPyWouldOrReadsBackTheSame) {
  const TemporaryFolder folder;
  const Array colour{ElementType::uint16, {1, 2, 3}, "abcdefghijkl", true};
  write_image(folder.path() / "a.npy", colour);
  EXPECT_EQ(read_file(folder.path() / "a.npy", 1000), npy_of("'<u2'", "(1, 2, 3)", colour.bytes));
  write_image(folder.path() / "a.PNG", colour);
  EXPECT_EQ(shown(read_image(folder.path() / "a.PNG")), shown(colour));

  const auto error_writing = [&](const char* name, const Array& array) {
    return error_of([&] { write_image(folder.path() / name, array); });
  };
  EXPECT_THAT(error_writing("a.PNG", {ElementType::float32, {1, 1}, "1234"}),
              HasSubstr("not float"));
  EXPECT_THAT(error_writing("a.gif", colour), HasSubstr("must end in .png, .jpg, .tif or .npy"));
  EXPECT_THAT(error_writing("a.jpg", colour), HasSubstr("a JPEG holds uint8, not uint16"));
  EXPECT_THAT(error_writing("a.jpeg", {ElementType::uint8, {1, 1, 4}, "1234", true}),
              HasSubstr("1 or 3 channels, not 4"));
  EXPECT_THAT(error_writing("nowhere/a.png", colour), HasSubstr("cannot be written"));
  EXPECT_EQ(shown(read_image(folder.path() / "a.PNG")), shown(colour));
}

}  // namespace
}  // namespace stenciltune::core
