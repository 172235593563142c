#include <nlohmann/json.hpp>

#include "base/process.hpp"
#include "base/text.hpp"
#include "image/array.hpp"
#include "support/fake_gpu.hpp"
#include "support/support.hpp"

namespace stenciltune::core {
namespace {

class MpiCommand : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(built_program("stenciltune-mpi")))
      GTEST_SKIP() << "built with no MPI";
    write_file(file("heat.json"), R"json({"Stencil": {
      "Inputs": [{"Name": "u", "Type": "int16", "Channels": 2, "Layout": "planar"}, {"Name": "row", "Type": "uint8", "Axes": "y", "Channels": 1}],
      "Tables": [{"Name": "kick", "Type": "int16", "Length": 2}],
      "Arguments": [{"Name": "gain", "Type": "int8", "Value": 1}],
      "Outputs": [{"Name": "v", "Type": "int16", "Layout": "planar", "Feeds": "u",
                   "Expression": "(u(-1, 1) + u(2, -1)) // 3 + gain * row(0, 1) + kick[step] + x * y"}],
      "Reductions": [{"Name": "sum", "Op": "sum", "Expression": "u(0, 0) / 7"}],
      "Border": ["reflect", "wrap"], "Steps": 5}})json");
    write_image(file("u.npy"), noise(ElementType::int16, {2, 19, 14}));
    write_image(file("row.npy"), noise(ElementType::uint8, {19}));
    write_image(file("kick.npy"), noise(ElementType::int16, {7}));
  }

  static Array noise(ElementType type, const std::vector<std::int64_t>& shape) {
    std::size_t bytes = size_of(type);
    for (const auto extent : shape) bytes *= extent;
    Array array{type, shape, std::string(bytes, '\0')};
    for (std::size_t i = 0; i < bytes; ++i) array.bytes[i] = static_cast<char>(i * i % 61);
    return array;
  }

  std::string file(const std::string& name) const { return folder_.path() / name; }
  std::string contents(const std::string& name) const { return read_file(file(name), 1 << 30); }

  /// `@` in a word stands for this test's folder. With no ranks, it is the ordinary command.
  Outcome run(int ranks, const std::string& line, std::vector<std::string> words = {}) const {
    if (ranks > 0)
      words.insert(words.begin(), {source_folder() / "tests/mpi/mpirun.sh", std::to_string(ranks)});
    words.push_back(built_program(ranks > 0 ? "stenciltune-mpi" : "stenciltune"));
    for (const auto& word : split(line + " --db @results.db", ' '))
      words.push_back(replace_all(word, "@", file("")));
    auto result = run_command(words, Deadline(300));
    return {result.status.value_or(-1), std::move(result.output)};
  }

  void expect_like_one_rank(int ranks, const std::string& flags,
                            const std::string& own_flags = "") const {
    const auto line = "run @heat.json --in u=@u.npy row=@row.npy kick=@kick.npy " + flags;
    ASSERT_EQ(run(0, line + " --out v=@v1.npy sum=@sum1.npy").status, 0);
    const auto outcome = run(ranks, line + own_flags + " --out v=@v:2.npy sum=@sum2.npy");
    ASSERT_EQ(outcome.status, 0) << outcome.output;
    EXPECT_EQ(contents("v:2.npy"), contents("v1.npy"));
    EXPECT_EQ(contents("sum2.npy"), contents("sum1.npy"));
  }

  void expect_no_draft() const {
    for (const auto& entry : std::filesystem::directory_iterator(folder_.path()))
      EXPECT_NE(entry.path().extension(), ".tmp");
  }

  std::vector<std::string> on_mock_driver() const {
    const auto mock = built_program("tests/api/mock_cuda");
    return {"env", "LD_LIBRARY_PATH=" + mock.string(),
            "STENCILTUNE_NVRTC=" + (mock / "libcuda.so.1").string(),
            "STENCILTUNE_KERNEL_CACHE=" + file("kernels"), "STENCILTUNE_MPI_GPU_BUFFERS=1"};
  }

  /// Words that run a line of shell on each rank first, with its number in `$rank`.
  static std::vector<std::string> after(const std::string& line) {
    return {"bash", "-c", "rank=${OMPI_COMM_WORLD_RANK:-$PMI_RANK}; " + line + R"(; exec "$@")",
            "-"};
  }

  TemporaryFolder folder_;
};

TEST_F(MpiCommand, WritesTheFilesOfTheOrdinaryOne) {
  expect_like_one_rank(3, "--device cpu --arg gain=-2 --first-step 1 --set tile_size_y=2");
  expect_like_one_rank(4, "--device reference --steps 7",
                       " --ranks 2x2 --steps-between-exchanges 3");
  expect_like_one_rank(1, "--device reference");
}

TEST_F(MpiCommand, ReadsColumnMajorAndBigEndianFiles) {
  write_file(file("u.npy"),
             replace_all(replace_all(contents("u.npy"), "False", "True "), "<i2", ">i2"));
  expect_like_one_rank(4, "--device reference", " --ranks 2x2");
}

TEST_F(MpiCommand, AnErrorIsToldOnceAndLeavesTheOutputsAsTheyWere) {
  write_file(file("v.npy"), "earlier");
  write_file(file("short.npy"), contents("u.npy").substr(0, 500));
  const auto expect_refusal = [&](const std::string& flags, const std::string& cause) {
    const auto outcome = run(
        3, "run @heat.json --device reference --in row=@row.npy kick=@kick.npy --out v=@v.npy " +
               flags);
    EXPECT_EQ(outcome.status, 2) << outcome.output;
    EXPECT_THAT(outcome.output, HasSubstr(cause));
    EXPECT_EQ(outcome.output.find(cause), outcome.output.rfind(cause));
    EXPECT_EQ(contents("v.npy"), "earlier");
    expect_no_draft();
  };
  expect_refusal("sum=@s.npy --in u=@short.npy", "short.npy: the file is cut short");
  expect_refusal("sum=@nowhere/s.npy --in u=@u.npy", "nowhere/s.npy: cannot be written");
  expect_refusal("sum=@s.png --in u=@u.npy", "only of a .npy file");
  expect_refusal("sum=@s.npy --in u=@u.npy --ranks 3 --steps-between-exchanges 3",
                 "thinner than its halo of 6");
}

TEST_F(MpiCommand, ADiskThatFailsOneRankLosesNothing) {
  write_file(file("shift.json"), to_text(*filter_config("double", "double", "src(0, 1)").document));
  write_image(file("state.npy"), noise(ElementType::float64, {1024, 2048}));
  const auto before = contents("state.npy");
  for (const auto& [rank, ranks] : {std::pair{0, "2x2"}, {3, "1x4"}, {2, "2x2"}}) {
    const auto outcome =
        run(4,
            fmt::format(
                "run @shift.json --device reference --in @state.npy --out @state.npy --ranks {}",
                ranks),
            after(fmt::format("trap '' XFSZ; ((rank != {})) || ulimit -f 14000", rank)));
    EXPECT_EQ(outcome.status, 2) << outcome.output;
    EXPECT_THAT(outcome.output,
                HasSubstr(fmt::format("rank {}: {}: cannot be written", rank, file("state.npy"))));
    EXPECT_TRUE(contents("state.npy") == before);
    expect_no_draft();
  }
}

TEST_F(MpiCommand, OneRanksWrongFlagEndsAll) {
  const auto outcome = run(1, "run gaussian3 --devise cpu",
                           {built_program("stenciltune-mpi"), "run", "gaussian3", ":", "-n", "1"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.output, HasSubstr("rank 1: its command line is wrong"));
}

TEST_F(MpiCommand, NoRankHoldsTheWholeGrid) {
  write_file(file("shift.json"), to_text(*filter_config("double", "double", "src(0, 1)").document));
  const auto peak_megabytes = [&](std::int64_t height) {
    write_image(file("big.npy"), noise(ElementType::float64, {height, 2048}));
    const auto outcome = run(4, "run @shift.json --device reference --in @big.npy --out @out.npy",
                             {"/usr/bin/time", "-f", "peak %M"});
    std::int64_t most = 0;
    for (const auto& line : split(outcome.output, '\n'))
      most = std::max(
          most, line.starts_with("peak ") ? parse_integer(line.substr(5)).value_or(0) >> 10 : 0);
    return most;
  };
  // The files take 256 MiB, and the reference works on a copy of a rank's quarter.
  const auto growth = peak_megabytes(8192) - peak_megabytes(8);
  EXPECT_GT(growth, 64);
  EXPECT_LT(growth, 160);
}

TEST_F(MpiCommand, TunesEachSizeOfPartOnceAndThenTheExchanges) {
  const FakeGpu gpu;
  const auto on_mock = on_mock_driver();
  const auto tuned =
      run(3, "tune jacobi --size 64x20 --steps 2 --ranks 1x3 --budget 3 --json", on_mock);
  ASSERT_EQ(tuned.status, 0) << tuned.output;
  const auto results = Json::parse(tuned.output.substr(tuned.output.find('{')))["results"];
  ASSERT_EQ(results.size(), 3);
  EXPECT_EQ((Json{results[0]["size"], results[1]["size"], results[2]["name"]}),
            (Json{"64x7", "64x6", "jacobi on 1x3x1 ranks"}));
  EXPECT_EQ(gpu.count("open"), 1);

  write_image(file("plate.npy"), noise(ElementType::float32, {20, 64}));
  const auto ran = run(
      3,
      "run jacobi --in u=@plate.npy edge=@plate.npy --out @next.npy --steps 2 --ranks 1x3 --json",
      on_mock);
  ASSERT_EQ(ran.status, 0) << ran.output;
  const auto summary = Json::parse(ran.output.substr(ran.output.find('{')));
  EXPECT_EQ(summary["match"], "exact");
  EXPECT_EQ(summary["steps_between_exchanges"],
            results[2]["best"]["configuration"]["steps_between_exchanges"]);
  ASSERT_EQ(run(0,
                "run jacobi --in u=@plate.npy edge=@plate.npy --out @one.npy --steps 2 --device "
                "reference")
                .status,
            0);
  EXPECT_EQ(contents("next.npy"), contents("one.npy"));
  EXPECT_EQ(run(0, "report -o @report.html").status, 0);

  ASSERT_EQ(run(0, "db export jacobi -o @winners.json").status, 0);
  EXPECT_THAT(contents("winners.json"), HasSubstr("jacobi on 1x3x1 ranks"));
  const auto checked =
      run_command({built_program("stenciltune"), "check", "--baseline", file("winners.json"),
                   "--device", "cpu", "--size", "64x20", "--size", "64x6"},
                  Deadline(300));
  EXPECT_EQ(checked.status, 0) << checked.output;
  EXPECT_THAT(checked.output, HasSubstr("of exchanges between ranks: 1"));
}

TEST_F(MpiCommand, TunesSeveralSizesOnExclusiveGpus) {
  const FakeGpu gpu;
  auto words = after(fmt::format("export MOCK_CUDA_EXCLUSIVE='{}'$rank", file("gpu")));
  std::ranges::copy(on_mock_driver(), std::back_inserter(words));
  const auto tuned = run(2, "tune jacobi --size 64x48 --size 64x40 --steps 2 --budget 2", words);
  EXPECT_EQ(tuned.status, 0) << tuned.output;
}

}  // namespace
}  // namespace stenciltune::core
