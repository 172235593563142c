#include <map>

#include "image/picture.hpp"
#include "image/tiff_file.hpp"
#include "support/shown_images.hpp"

namespace stenciltune::core {
namespace {

using namespace std::string_literals;

struct TiffRecipe {
  std::map<int, int> tags;          ///< In place of those of a grey page of 3x2 bytes.
  std::vector<std::string> pieces;  ///< Strips or tiles, before compression.
  std::string description = {};
};

std::string tiff_of(const std::vector<TiffRecipe>& pages, const char* mode = "w") {
  TiffFile file({}, mode);
  for (auto [tags, pieces, description] : pages) {
    tags.insert({{TIFFTAG_IMAGEWIDTH, 3},
                 {TIFFTAG_IMAGELENGTH, 2},
                 {TIFFTAG_BITSPERSAMPLE, 8},
                 {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK},
                 {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG}});
    for (const auto& [tag, value] : tags) TIFFSetField(file.get(), tag, value);
    TIFFSetField(file.get(), TIFFTAG_IMAGEDESCRIPTION, description.c_str());
    const std::array<std::uint16_t, 6> palette{257, 2570, 514, 5140, 771, 7710};
    if (tags[TIFFTAG_PHOTOMETRIC] == PHOTOMETRIC_PALETTE)
      TIFFSetField(file.get(), TIFFTAG_COLORMAP, &palette[0], &palette[2], &palette[4]);
    const auto write =
        tags.contains(TIFFTAG_TILEWIDTH) ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip;
    for (std::size_t i = 0; i < pieces.size(); ++i)
      write(file.get(), i, pieces[i].data(), std::ssize(pieces[i]));
    TIFFWriteDirectory(file.get());
  }
  return file.close();
}

const TiffRecipe grey_page{{}, {"\1\2\3\4\5\6"}};

TEST(TiffFile, EveryLayoutGivesItsValues) {
  EXPECT_EQ(reading_of(tiff_of({grey_page}, "w8")), "uint8 2x3: 1 2 3 4 5 6");
  EXPECT_EQ(reading_of(tiff_of({{{{TIFFTAG_BITSPERSAMPLE, 16},
                                  {TIFFTAG_IMAGEWIDTH, 1},
                                  {TIFFTAG_ROWSPERSTRIP, 1},
                                  {TIFFTAG_COMPRESSION, COMPRESSION_LZW}},
                                 {"\2\1", "\4\3"}}},
                               "wb")),
            "uint16 2x1: 258 772");
  EXPECT_EQ(reading_of(tiff_of({{{{TIFFTAG_SAMPLESPERPIXEL, 3},
                                  {TIFFTAG_IMAGEWIDTH, 1},
                                  {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_RGB},
                                  {TIFFTAG_PLANARCONFIG, PLANARCONFIG_SEPARATE}},
                                 {"\1\4", "\2\5", "\3\6"}}})),
            "uint8 2x1x3: 1 2 3 4 5 6");
  const auto tiled = decode_tiff(
      tiff_of({{{{TIFFTAG_IMAGEWIDTH, 17}, {TIFFTAG_TILEWIDTH, 16}, {TIFFTAG_TILELENGTH, 16}},
                {std::string(16, 'a') + std::string(240, 'c'), "b" + std::string(255, 'd')}}}));
  EXPECT_EQ(tiled.bytes, std::string(16, 'a') + "b" + std::string(16, 'c') + "d");
}

TEST(TiffFile, LooksAsInAViewer) {
  const auto with = [](const std::map<int, int>& tags, const std::string& strip) {
    return reading_of(tiff_of({{tags, {strip}}}));
  };
  EXPECT_EQ(with({{TIFFTAG_ORIENTATION, 6}}, "\1\2\3\4\5\6"), "uint8 3x2: 4 1 5 2 6 3");
  EXPECT_EQ(with({{TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISWHITE}}, "\1\2\3\4\5\6"),
            "uint8 2x3: 254 253 252 251 250 249");
  EXPECT_EQ(with({{TIFFTAG_BITSPERSAMPLE, 1}, {TIFFTAG_ORIENTATION, 3}}, "\x80\x40"),
            "uint8 2x3: 0 255 0 0 0 255");
  EXPECT_EQ(with({{TIFFTAG_BITSPERSAMPLE, 1},
                  {TIFFTAG_IMAGEWIDTH, 1},
                  {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_PALETTE}},
                 "\x80\0"s),
            "uint8 2x1x3: 10 20 30 1 2 3");
}

TEST(TiffFile, PagesAreAStackWithoutTheirPreviews) {
  const TiffRecipe small{{{TIFFTAG_IMAGEWIDTH, 1}}, {"\7\7"}};
  auto preview = small;
  preview.tags[TIFFTAG_SUBFILETYPE] = FILETYPE_REDUCEDIMAGE;
  EXPECT_EQ(reading_of(tiff_of({grey_page, preview, grey_page})),
            "uint8 2x2x3: 1 2 3 4 5 6 1 2 3 4 5 6");
  EXPECT_THAT(reading_of(tiff_of({grey_page, small})),
              HasSubstr("page 2 is 1x2 with 1 channel(s)"));
  EXPECT_THAT(reading_of(tiff_of({{{}, grey_page.pieces, "ImageJ=1.54\nimages=9\n"}})),
              HasSubstr("lists only 1 of its pages"));
  EXPECT_THAT(reading_of(tiff_of({{{}, grey_page.pieces, R"({"truncated": true})"}})),
              HasSubstr("lists only 1 of its pages"));
  EXPECT_THAT(reading_of(tiff_of({{{}, grey_page.pieces, "ImageJ=1.54\nchannels=2\nslices=2\n"},
                                  grey_page,
                                  grey_page,
                                  grey_page})),
              HasSubstr("is a hyperstack"));
  EXPECT_THAT(reading_of(tiff_of({{{{TIFFTAG_IMAGEDEPTH, 2}}, {"123456123456"}}})),
              HasSubstr("a volume in one page"));
}

TEST(TiffFile, DamageAndOtherTypesAreRefused) {
  const auto stack = tiff_of({grey_page, grey_page});
  EXPECT_THAT(reading_of(stack.substr(0, stack.size() - 60)), HasSubstr("is a damaged TIFF"));
  EXPECT_THAT(reading_of(tiff_of({{{{TIFFTAG_ROWSPERSTRIP, 1}}, {"123"}}})),
              HasSubstr("is a damaged TIFF"));
  EXPECT_THAT(reading_of(tiff_of({{{{TIFFTAG_BITSPERSAMPLE, 64}}, {std::string(48, 'a')}}})),
              HasSubstr("64-bit unsigned samples"));
  EXPECT_THAT(error_of([] { empty_picture(ElementType::uint16, 1 << 16, 1 << 16, 1, 5); }),
              HasSubstr("the limit of 32 GiB"));
}

TEST(TiffFile, EveryTypeAndShapeReadsBackTheSame) {
  using enum ElementType;
  for (const auto type : {uint8, int8, uint16, int16, int32, half, float32, float64}) {
    for (int channels = 1; channels <= 4; ++channels) {
      Array array{type, {2, 3, 1}, {}, channels > 1};
      if (channels > 1) array.shape.push_back(channels);
      for (int i = 0; i < 6 * channels * size_of(type); ++i)
        array.bytes += static_cast<char>(i % 50);
      EXPECT_EQ(reading_of(encode_tiff(array)), shown(array));
    }
  }
}

TEST(TiffFile, ANarrowStackIsNotTakenForChannels) {
  const TemporaryFolder folder;
  write_file(folder.path() / "in.tif", tiff_of({grey_page, grey_page}));
  const auto outcome = run_cli({"run", "erode3", "--device", "reference", "--in",
                                folder.path() / "in.tif", "--out", folder.path() / "out.TIFF"});
  ASSERT_EQ(outcome.status, 0) << outcome.output;
  EXPECT_EQ(shown(read_image(folder.path() / "out.TIFF")), "uint8 2x2x3: 1 1 2 1 1 2 1 1 2 1 1 2");
}

}  // namespace
}  // namespace stenciltune::core
