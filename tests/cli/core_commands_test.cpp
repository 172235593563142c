#include "base/text.hpp"
#include "image/array.hpp"
#include "support/fake_gpu.hpp"
#include "support/support.hpp"

namespace stenciltune::core {
namespace {

using Words = std::vector<std::string>;

class CoreCommands : public testing::Test {
 protected:
  std::string file(const std::string& name) const { return folder_.path() / name; }

  std::string file(const std::string& name, const Config& config) const {
    write_file(file(name), to_text(*config.document));
    return file(name);
  }

  /// `@` in a word stands for this test's folder.
  Outcome run(const std::string& line) const {
    Words words;
    for (const auto& word : split(line + " --db @results.db", ' '))
      words.push_back(replace_all(word, "@", file("")));
    return run_cli(words);
  }

  Config json_from(const std::string& line) const {
    const auto outcome = run(line + " --json");
    EXPECT_EQ(outcome.status, 0) << outcome.output;
    // Progress comes before it.
    return parse_config(outcome.output.substr(outcome.output.find('{')), "output");
  }

  void expect_failure(const std::string& line, int status, const std::string& cause) const {
    const auto outcome = run(line);
    EXPECT_EQ(outcome.status, status) << line;
    EXPECT_THAT(outcome.output, HasSubstr(cause)) << line;
  }

  /// gaussian3 spreads one bright pixel of each channel, at the top left, by 9, 3, 3 and 1
  /// sixteenths.
  void expect_blur(const std::string& flags) const {
    write_image(file("été.png"),
                {ElementType::uint8, {2, 2, 3}, std::string("\x10\x20\xa0").append(9, '\0'), true});
    const auto outcome = run("run gaussian3 --in @été.png --out dst=@out.png " + flags);
    ASSERT_EQ(outcome.status, 0) << outcome.output;
    EXPECT_THAT(read_image(file("out.png")).bytes,
                testing::ElementsAre(9, 18, 90, 3, 6, 30, 3, 6, 30, 1, 2, 10))
        << flags;
    std::filesystem::remove(file("out.png"));
  }

  TemporaryFolder folder_;
};

TEST_F(CoreCommands, QueryAnswersWithWhatTuneStored) {
  const FakeGpu gpu;
  file("mine.json", filter_config("uint8", "uint8", "src(1, 0) ^ 5"));
  const auto match_of = [&](const std::string& flags) {
    return json_from("query @mine.json " + flags).root().at("match").text();
  };
  EXPECT_EQ(match_of("--size 4096x2048 --gpu H100"), "default");

  const auto tuned = json_from("tune @mine.json --size 4096X2048 --budget 9");
  const auto result = tuned.root().items_at("results").at(0);
  EXPECT_EQ(result.at("name").text(), "mine");
  EXPECT_EQ(result.at("size").text(), "4096x2048");
  EXPECT_EQ(result.at("gpu").text(), "NVIDIA H100 80GB HBM3");
  EXPECT_EQ(result.at("evaluated").real(), 9);
  EXPECT_GT(result.at("seconds").real(), 0);
  EXPECT_EQ(result.at("floor_ms").real(), 0.09);

  const auto answer = json_from("query @mine.json --size 4096x2048 --gpu H100");
  EXPECT_EQ(answer.root().at("match").text(), "exact");
  for (const auto* key : {"configuration", "time_ms"})
    EXPECT_EQ(to_text(answer.root().at(key).json()), to_text(result.at("best").at(key).json()));
  EXPECT_EQ(match_of("--size 640x480 --gpu H100"), "nearest-size");
  EXPECT_EQ(match_of("--size 4096x2048 --gpu T4"), "similar-gpu");
}

TEST_F(CoreCommands, TuningASlowerSpaceLeavesTheFasterWinner) {
  const auto tune_block = [&](const std::string& name, int block) {
    file(name + ".json", stencil_config(R"json("Inputs": [{"Name": "src", "Type": "uint8"}],
             "Outputs": [{"Name": "dst", "Type": "uint8", "Expression": "src(1, 0)"}])json",
                                        fmt::format(R"("ConfigurationSpace": {{"TuningParameters": [
             {{"Name": "block_size_x", "Values": [{}]}}, {{"Name": "block_size_y", "Values": [2]}}]}})",
                                                    block)));
    return run("tune @" + name + ".json --budget 2").output;
  };
  const auto listed = [&] { return run("db list").output; };
  const FakeGpu gpu;
  tune_block("fair", 64);
  EXPECT_THAT(tune_block("slow", 512), HasSubstr("an earlier winner outside this space"));
  EXPECT_THAT(listed(), testing::AllOf(HasSubstr("\nfair "), HasSubstr("block_size_x=64")));
  EXPECT_THAT(tune_block("fast", 128), testing::Not(HasSubstr("an earlier winner")));
  EXPECT_THAT(listed(), testing::AllOf(HasSubstr("\nfast "), HasSubstr("block_size_x=128")));
}

TEST_F(CoreCommands, TuneStartsFromAnotherSizesWinnerUnlessToldNotTo) {
  const FakeGpu gpu;
  file("mine.json", filter_config("uint8", "uint8", "src(1, 0) ^ 5"));
  const auto best_ms = [&](const std::string& flags) {
    const auto results = json_from("tune @mine.json " + flags);
    return results.root().items_at("results").at(0).at("best").at("time_ms").real();
  };
  EXPECT_NEAR(best_ms("--size 512x512 --budget 200 --strategy local"), 0.1, 1e-6);
  EXPECT_NEAR(best_ms("--size 512x256 --budget 1"), 0.1, 1e-6);
  EXPECT_GT(best_ms("--size 512x1024 --budget 1 --no-borrow"), 0.101);
}

TEST_F(CoreCommands, AWinnerOfManyStepsIsReplacedOnlyByOneThatIsFasterOverAllOfThem) {
  const FakeGpu gpu;
  const auto best_ms = [&](const std::string& condition) {
    file("mine.json", stencil_config(R"json("Inputs": [{"Name": "u", "Type": "float"}], "Steps": 25,
             "Outputs": [{"Name": "v", "Type": "float", "Feeds": "u", "Expression": "u(1, 0)"}])json",
                                     fmt::format(R"("ConfigurationSpace": {{"TuningParameters": [
             {{"Name": "block_size_x", "Values": [64, 128]}}, {{"Name": "block_size_y", "Values": [2]}},
             {{"Name": "fused_steps", "Values": [5, 6]}}, {{"Name": "tile_size_x", "Values": [4]}},
             {{"Name": "tile_size_y", "Values": [1]}}, {{"Name": "strip_length", "Values": [16]}},
             {{"Name": "prefetch", "Values": [0]}}], "Conditions": [{{"Expression": "{}"}}]}})",
                                                 condition)));
    const auto results = json_from("tune @mine.json --size 512x512 --strategy exhaustive");
    return results.root().items_at("results").at(0).at("best").at("time_ms").real();
  };
  EXPECT_NEAR(best_ms("block_size_x == 128 and fused_steps == 5"), 5 * 0.1, 1e-6);
  // Six at a time take four launches of 0.12 ms for the 24 steps that are searched, but five
  // for 25.
  EXPECT_NEAR(best_ms("(block_size_x == 128) == (fused_steps == 5)"), 5 * 0.1, 1e-6);
  EXPECT_THAT(run("db list").output, HasSubstr("fused_steps=5"));
}

TEST_F(CoreCommands, TuneCountsFailuresAndFailsWithNoWinner) {
  const FakeGpu gpu({"64x1=wrong 64x2=fault 64x4=wrong"});
  write_file(file("three.json"), R"json({
    "Stencil": {"Inputs": [{"Name": "src", "Type": "uint8"}],
                "Outputs": [{"Name": "dst", "Type": "uint8", "Expression": "src(1, 0)"}]},
    "ConfigurationSpace": {
      "TuningParameters": [{"Name": "use_registers", "Values": [0]}, {"Name": "block_size_x", "Values": "[64]"}],
      "Conditions": [{"Expression": "block_size_y <= 4 and tile_size_x == tile_size_y == 1"}]}})json");
  EXPECT_EQ(json_from("space @three.json").root().at("valid").real(), 3);
  expect_failure("tune @three.json --size 4096x4096", 1, "three 4096x4096: 2 wrong, 1 faulted");
}

TEST_F(CoreCommands, TuneGoesOnAfterAJobThatCannotBeTuned) {
  const FakeGpu gpu({.bad_source = "Type::int16"});
  expect_failure("tune sobel_x gaussian3 --size 4096x4096 --budget 1", 1, "does not compile");
  EXPECT_EQ(json_from("query gaussian3 --size 4096x4096 --gpu H100").root().at("match").text(),
            "exact");
}

TEST_F(CoreCommands, TuneRefusesAnImageTooLargeForTheGpuBeforeAnyOther) {
  const FakeGpu gpu;
  expect_failure("tune gaussian3 --size 4096x4096 --size 1000000x1000000", 2,
                 "size 1000000x1000000 is too large");
  EXPECT_EQ(gpu.count("validate"), 0);
  EXPECT_FALSE(std::filesystem::exists(file("results.db")));
}

TEST_F(CoreCommands, SpaceNeedsOnlyAConfigurationSpace) {
  write_file(file("space.json"), R"json({"ConfigurationSpace": {
    "TuningParameters": [{"Name": "a", "Values": "range(1, 4)"}, {"Name": "b", "Values": [2, 4]}],
    "Conditions": [{"Expression": "a * b > 6"}]}})json");
  const auto space = json_from("space @space.json --list");
  EXPECT_EQ(space.root().at("total").real(), 6);
  EXPECT_EQ(space.root().at("valid").real(), 2);
  EXPECT_EQ(to_text(space.root().at("configurations").json()), R"([{"a":2,"b":4},{"a":3,"b":4}])");
}

TEST_F(CoreCommands, RunBlursAColourImageWithNoGpu) {
  expect_blur("--device reference");
  expect_blur("--device cpu --set use_shmem=1");
}

TEST_F(CoreCommands, RunTakesNamedImagesAndSteps) {
  const auto grid = [](const std::vector<double>& values) {
    Array array{ElementType::float32, {3, 3}, std::string(36, '\0')};
    for (std::size_t i = 0; i < 9; ++i) store_element(array.type, values[i], &array.bytes[4 * i]);
    return array;
  };
  write_image(file("u.npy"), grid({0, 4, 0, 8, 0, 8, 0, 4, 0}));
  write_image(file("f.npy"), grid({9, 9, 9, 9, 4, 9, 9, 9, 9}));
  EXPECT_EQ(
      run("run jacobi --in edge=@f.npy --in u=@u.npy --out @u.npy --steps 3 --device reference")
          .status,
      0);
  EXPECT_EQ(read_image(file("u.npy")).bytes, grid({0, 4, 0, 8, 5, 8, 0, 4, 0}).bytes);
}

TEST_F(CoreCommands, RunRefusesImagesThatDoNotSuitAndWritesNothing) {
  write_image(file("deep.png"), {ElementType::uint16, {1, 1}, "ab"});
  write_image(file("rgb.npy"), {ElementType::uint8, {1, 2, 3}, "abcdef"});
  write_image(file("one.npy"), {ElementType::float32, {1, 1}, "abcd"});
  write_image(file("two.npy"), {ElementType::float32, {1, 2}, "abcdefgh"});
  for (const auto& [flags, cause] : std::vector<std::pair<std::string, std::string>>{
           {"gaussian3 --in @deep.png", "deep.png: holds uint16, but the input 'src' is uint8"},
           {"gaussian3 --in @rgb.npy", "say which with --channels 3 or --channels 1"},
           {"gaussian3_rgbx --in @rgb.npy",
            "has shape (1, 2, 3), but the input 'src' takes [z,] y, x, channel, with 4 channels"},
           {"gaussian3 --in @absent.png", "absent.png: cannot be read"},
           {"gaussian3 --in @rgb.npy --channels 3 --set use_shmen=1", "did you mean 'use_shmem'?"},
           {"gaussian3 --in source=@rgb.npy", "write NAME=FILE"},
           {"jacobi --in u=@one.npy", "--in edge=FILE is missing"},
           {"jacobi --in u=@one.npy --in edge=@two.npy", "two.npy: is 2x1"}}) {
    expect_failure("run " + flags + " --out @out.npy --device reference", 2, cause);
  }
  expect_failure(
      "run jacobi --in u=@one.npy --in edge=@one.npy --out @out.npy --device cpu --steps "
      "1000000000",
      2, "limit of 100000");
  EXPECT_FALSE(std::filesystem::exists(file("out.npy")));
}

TEST_F(CoreCommands, RunRefusesTwoOutputsInOneFileHoweverItIsSpelt) {
  file("two.json", stencil_config(R"json("Inputs": [{"Name": "src", "Type": "uint8"}], "Outputs": [
      {"Name": "a", "Type": "uint8", "Expression": "src(1, 0)"},
      {"Name": "b", "Type": "uint8", "Expression": "src(0, 1)"}])json"));
  std::filesystem::create_directory_symlink(file(""), file("link"));
  expect_failure("run @two.json --in @in.npy --out a=@out.npy --out b=@link/out.npy", 2,
                 "would both be written");
}

TEST_F(CoreCommands, NamesThePlaceOfAWrongStrategyACycleAndACostlyCondition) {
  const std::string copy = R"json("Inputs": [{"Name": "src", "Type": "uint8"}],
      "Outputs": [{"Name": "dst", "Type": "uint8", "Expression": "src(0, 0)"}])json";
  file("search.json", stencil_config(copy, R"("Search": {"Name": "bogus"})"));
  expect_failure("tune @search.json", 2, "search.json: Search.Name: unknown strategy");
  file("cycle.json", stencil_config(copy + R"(, "Constants": {"a": "b", "b": "a"})"));
  expect_failure("space @cycle.json", 2, "'a' is defined in terms of itself");
  file("costly.json", stencil_config(copy, R"json("ConfigurationSpace": {"Conditions": [
      {"Expression": "sum(i for i in range(150000)) > block_size_x"}]})json"));
  expect_failure("space @costly.json", 2, "limit of 20000 operations");
}

TEST_F(CoreCommands, ValidateRunsOnTheEmulatorAndReportsFailures) {
  const auto validated = json_from("validate gaussian3 --device cpu --count 2");
  const auto result = validated.root().items_at("results").at(0);
  EXPECT_EQ(result.at("validated").real(), 2);
  EXPECT_TRUE(result.items_at("failures").empty());
  const FakeGpu gpu({"64x2=wrong"});
  expect_failure("validate gaussian3 --device 0 --set block_size_x=64 --set block_size_y=2", 1,
                 "0 of 1 candidates are right");
}

TEST_F(CoreCommands, ExitStatusTellsBadInputFromAMissingGpu) {
  expect_failure("tune gausian3", 2, "did you mean 'gaussian3'?");
  expect_failure("tune gaussian3 --size big", 2, "'big' is not a size");
  expect_failure("tune gaussian3 --budget soon", 2, "'soon' is not a budget");
  expect_failure("tune gaussian3 --device cpu", 2, "tuning needs a GPU");
  expect_failure("query gaussian3 --fast", 2, "--fast");
  expect_failure("tune gaussian3 --device 1000", 3, "stenciltune: ");
  write_file(file("results.db"), "notes of my own");
  expect_failure("query gaussian3", 2, "results.db: is not a stenciltune database");
  for (const auto* command : {"tune", "query", "run", "validate", "space"})
    expect_failure(std::string(command) + " --help", 0, "Examples:");
}

class GpuCoreCommands : public CoreCommands {
  void SetUp() override {
    if (!gpu_is_present()) GTEST_SKIP() << "no GPU";
  }
};

TEST_F(GpuCoreCommands, TuneThenQueryThenRun) {
  const auto tuned = json_from("tune gaussian3 --channels 3 --size 2048x2048 --budget 8");
  const auto best = tuned.root().items_at("results").at(0).at("best");
  const auto answer = json_from("query gaussian3 --channels 3 --size 2048x2048");
  EXPECT_EQ(to_text(answer.root().at("configuration").json()),
            to_text(best.at("configuration").json()));
  expect_blur("--device 0");
}

}  // namespace
}  // namespace stenciltune::core
