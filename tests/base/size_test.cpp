#include "base/size.hpp"

#include "support/support.hpp"

namespace stenciltune::core {
namespace {

TEST(Size, ReadsWhatPeopleType) {
  for (const auto* text : {"1920x1080", "1920X1080", " 1920 x 1080 ", "1920×1080", "1920x1080x1"}) {
    EXPECT_EQ(parse_size(text), (Size{1920, 1080, 1})) << text;
  }
  EXPECT_EQ(to_string(parse_size("4x5x6")), "4x5x6");
}

TEST(Size, RefusesWhatIsNoSize) {
  for (const auto* text : {"", "x", "10x", "1.5x2", "1x2x3x4", "1920,1080"}) {
    EXPECT_THAT(error_of([&] { parse_size(text); }), HasSubstr("is not a size")) << text;
  }
  EXPECT_THAT(error_of([] { parse_size("0x5"); }), HasSubstr("from 1 to"));
  EXPECT_THAT(error_of([] { parse_size("100000000x100000000"); }), HasSubstr("2^40 cells"));
}

}  // namespace
}  // namespace stenciltune::core
