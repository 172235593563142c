// `run`, on files whose shapes differ.
#include "base/text.hpp"
#include "image/array.hpp"
#include "support/support.hpp"

namespace stenciltune::core {
namespace {

class RunShapes : public testing::Test {
 protected:
  void save(const std::string& name, std::vector<std::int64_t> shape, std::string bytes,
            bool has_channel_axis = false, ElementType type = ElementType::uint8) const {
    write_image(folder_.path() / name,
                {type, std::move(shape), std::move(bytes), has_channel_axis});
  }
  Array saved(const std::string& name) const { return read_image(folder_.path() / name); }

  /// Quotes in `members` are single, and `@` in `flags` stands for this test's folder.
  Outcome run(const std::string& members, const std::string& flags) const {
    write_file(folder_.path() / "c.json", replace_all("{'Stencil': {" + members + "}}", "'", "\""));
    std::vector<std::string> words;
    for (const auto& word : split("run @c.json --device reference --db @results.db " + flags, ' '))
      words.push_back(replace_all(word, "@", (folder_.path() / "").string()));
    return run_cli(words);
  }

 private:
  TemporaryFolder folder_;
};

TEST_F(RunShapes, APlanarImageIsPlanarInNpyAndInterleavedInPictures) {
  const std::string copy =
      "'Inputs': [{'Name': 'a', 'Type': 'uint8', 'Channels': 3, 'Layout': 'planar'}],"
      "'Outputs': [{'Name': 'b', 'Type': 'uint8', 'Layout': 'planar', 'Expression': 'a(0, 0)'}]";
  save("a.png", {1, 2, 3}, "rgbRGB", true);
  EXPECT_EQ(run(copy, "--in @a.png --out @b.npy").output, "");
  EXPECT_THAT(saved("b.npy").shape, testing::ElementsAre(3, 1, 2));
  EXPECT_EQ(saved("b.npy").bytes, "rRgGbB");
  EXPECT_EQ(run(copy, "--in @b.npy --out @c.png").output, "");
  EXPECT_EQ(saved("c.png").bytes, "rgbRGB");
  save("a.npy", {1, 2, 3}, "rgbRGB");
  EXPECT_THAT(run(copy, "--in @a.npy --out @b.npy").output,
              HasSubstr("has shape (1, 2, 3), but the input 'a' takes channel, [z,] y, x, with 3 "
                        "planar channels"));
}

TEST_F(RunShapes, AProfileThatIsShapedToBroadcastMustLieAlongItsAxis) {
  const std::string sum =
      "'Inputs': [{'Name': 'a', 'Type': 'uint8'}, {'Name': 'p', 'Type': 'uint8', 'Axes': 'y'}],"
      "'Outputs': [{'Name': 'b', 'Type': 'uint8', 'Expression': 'a(0, 0) + p(0, 0)'}]";
  const std::string flags = "--in a=@a.npy --in p=@p.npy --out @b.npy";
  save("a.npy", {2, 2}, "aabb");
  save("p.npy", {2, 1}, "\1\2");
  EXPECT_EQ(run(sum, flags).output, "");
  EXPECT_EQ(saved("b.npy").bytes, "bbdd");
  save("p.npy", {1, 2}, "\1\2");
  EXPECT_THAT(run(sum, flags).output, HasSubstr("has shape (1, 2), but the input 'p' takes"));
}

TEST_F(RunShapes, ReadsATableOfAnyLengthAndWritesAReduction) {
  const std::string members =
      "'Inputs': [{'Name': 'a', 'Type': 'uint8'}], 'Tables': [{'Name': 't', 'Type': 'uint8', "
      "'Length': 256}],"
      "'Outputs': [{'Name': 'b', 'Type': 'uint8', 'Feeds': 'a', 'Expression': 't[step]'}],"
      "'Reductions': [{'Name': 'r', 'Op': 'max', 'Expression': 't[step]'}]";
  save("a.npy", {1, 2}, "..");
  save("t.npy", {3}, "xyz");
  const std::string files = "--in a=@a.npy --in t=@t.npy --out b=@b.npy --out r=@r.npy";
  EXPECT_EQ(run(members, files + " --steps 3 --first-step 1").output, "");
  const auto reduction = saved("r.npy");
  EXPECT_EQ(reduction.type, ElementType::int64);
  EXPECT_THAT(reduction.shape, testing::ElementsAre(3));
  EXPECT_EQ(replace_all(reduction.bytes, std::string(1, '\0'), ""), "yzz");
  EXPECT_THAT(run(members, files + " --steps 3 --first-step 999999999").output,
              HasSubstr("the first must be from 0 to 999999997"));
  save("t.npy", {2, 2}, "wxyz");
  EXPECT_THAT(run(members, files).output, HasSubstr("the table 't' takes one axis"));
}

TEST_F(RunShapes, AMaskOfBoolsServesAsBytes) {
  save("a.npy", {1, 2}, {'\1', '\0'}, false, ElementType::boolean);
  const std::string members =
      "'Inputs': [{'Name': 'a', 'Type': 'uint8'}], 'Outputs': [{'Name': 'b', 'Type': 'uint8', "
      "'Expression': 'a(0, 0) + 65'}]";
  EXPECT_EQ(run(members, "--in @a.npy --out @b.npy").output, "");
  EXPECT_EQ(saved("b.npy").bytes, "BA");
}

TEST_F(RunShapes, NeedsASizeWhereNoInputShowsIt) {
  const std::string members =
      "'Inputs': [{'Name': 'a', 'Type': 'uint8', 'Scale': 0.5}], 'Outputs': [{'Name': 'b', 'Type': "
      "'uint8', 'Expression': 'a(0, 0)'}]";
  save("a.npy", {1, 2}, "pq");
  EXPECT_THAT(run(members, "--in @a.npy --out @b.npy").output, HasSubstr("give --size"));
  EXPECT_THAT(
      run(members, "--in @a.npy --out @b.npy --size 5x2").output,
      HasSubstr("is 2x1, but the input 'a' must be 3x1 in a job of 5x2, with its Scale of 0.5"));
  EXPECT_EQ(run(members, "--in @a.npy --out @b.npy --size 3x2").output, "");
  EXPECT_EQ(saved("b.npy").bytes, "ppqppq");
}

}  // namespace
}  // namespace stenciltune::core
