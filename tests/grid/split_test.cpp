#include "grid/split.hpp"

#include "stencil/model/read_stencil.hpp"
#include "support/support.hpp"

namespace stenciltune::core {
namespace {

Halos halos_for(const std::string& expression, const std::string& more = "") {
  return halos_of(read_stencil(filter_config("float", "float", expression, more)));
}

const char* const halved =
    R"json("Stages": [{"Name": "small", "Scale": 0.25, "Expression": "src(1, 1)"}],)json";

TEST(Halo, AddsUpThroughStagesAndScales) {
  const auto plain =
      halos_for("s(-2, 0)", R"json("Stages": [{"Name": "s", "Expression": "src(1, 3)"}],)json");
  EXPECT_EQ((std::array{plain[0].depth, plain[1].depth, plain[2].depth}), (host::Extent{3, 3, 0}));
  const auto scaled = halos_for("small(1, 0)", halved);
  EXPECT_EQ((std::array{scaled[0].depth, scaled[1].depth, scaled[0].multiple}),
            (host::Extent{8, 4, 4}));
}

TEST(Split, PrefersSlabsAndCutsRowsLast) {
  const auto star = halos_for("src(1, 1, 1)");
  EXPECT_EQ(Split(star, {512, 512, 512}, 2, {}).ranks(), (Ranks{1, 1, 2}));
  EXPECT_EQ(Split(star, {1024, 1024, 1024}, 16, {}).ranks()[0], 1);
  EXPECT_EQ(Split(star, {4096, 1, 1}, 4, {}).ranks(), (Ranks{4, 1, 1}));
  EXPECT_EQ(Split(halos_for("src(1, 1)"), {64, 64, 6}, 3, {}).ranks(), (Ranks{1, 1, 3}));
}

TEST(Split, IsUnevenWhereItMustBe) {
  const auto heights = [](const Halos& halos, std::int64_t height) {
    const Split split(halos, {16, height}, 3, {1, 3, 1});
    return std::array{split.part_of(0)[1].length(), split.part_of(1)[1].length(),
                      split.part_of(2)[1].length()};
  };
  EXPECT_EQ(heights(halos_for("src(0, 1)"), 11), (host::Extent{4, 4, 3}));
  EXPECT_EQ(heights(halos_for("small(0, 0)", halved), 25), (host::Extent{8, 8, 9}));
}

TEST(Split, NamesWhatItCannotDo) {
  const auto error = [](const Halos& halos, const Size& size, const Ranks& ranks) {
    return error_of([&] { Split(halos, size, 4, ranks); });
  };
  EXPECT_THAT(error(halos_for("src(5, 5)"), {9, 19}, {}), HasSubstr("thinner than its halo of 5"));
  EXPECT_THAT(error(halos_for("src(0, 0)"), {1, 3}, {}), HasSubstr("too few cells"));
  EXPECT_THAT(error(halos_for("src(0, 0)"), {9, 9}, {3, 1, 1}),
              HasSubstr("4 ranks cannot be arranged as 3x1x1"));
  EXPECT_THAT(error(halos_for("small(0, 0)", halved), {9, 9}, {1, 4, 1}),
              HasSubstr("the Scale of 'small' cannot be kept"));
  EXPECT_THAT(error(halos_for("small(0, 0)", halved + std::string(R"("Border": "wrap",)")), {9, 66},
                    {1, 4, 1}),
              HasSubstr("the Scale of 'small' cannot be kept: parts would meet at y = 66"));
}

}  // namespace
}  // namespace stenciltune::core
