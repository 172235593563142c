#include <stenciltune/stenciltune.h>

#include <cmath>
#include <stenciltune/stenciltune.hpp>

#include "base/text.hpp"
#include "runtime/bound_images.hpp"
#include "runtime/kernel_cache.hpp"
#include "runtime/lookup.hpp"
#include "stencil/stencil_problem.hpp"
#include "store/winners_file.hpp"
#include "support/fake_gpu.hpp"
#include "support/support.hpp"

namespace stenciltune::core {
namespace {

/// Not in the catalogue, so that no shipped result answers for it.
const std::string difference = R"json({"Stencil": {"Inputs": [{"Name": "src", "Type": "uint8"}],
  "Outputs": [{"Name": "dst", "Type": "uint8", "Expression": "src(1, 1) - src(-1, -1)"}]}})json";
const std::string h100 = assumed_gpu().name;

class LibraryTest : public testing::Test {
 protected:
  /// A winner that can be told apart by its `block_size_y`.
  void store(const std::string& gpu, int architecture, const Size& size, std::int64_t mark,
             Configuration configuration = {}, bool is_confirmed = true) {
    const StencilProblem problem(parse_config(difference, "difference"));
    JobRecord record{problem.identity(), gpu, problem.job(size)};
    record.architecture = architecture;
    configuration["block_size_y"] = mark;
    Store(database_, Access::write)
        .save(record,
              std::array{Trial{
                  .configuration = configuration, .timing = {0.5}, .is_confirmed = is_confirmed}});
    library_.reload();
  }

  std::string pick(const Size& size, const std::string& gpu) const {
    const auto match = stencil_.best(size, {gpu});
    return fmt::format("{} {}", stenciltune::to_string(match.kind),
                       match.configuration.integer("block_size_y"));
  }

  TemporaryFolder folder_;
  Path database_ = folder_.path() / "results.db";
  Library library_{{database_, folder_.path() / "kernels"}};
  stenciltune::Stencil stencil_ = library_.stencil(difference);
};

TEST_F(LibraryTest, FallsBackFromExactToSizeToGpuToDefault) {
  const auto untuned = stencil_.best({1024, 1024}, {h100});
  EXPECT_EQ(untuned.kind, stenciltune::MatchKind::default_configuration);
  EXPECT_FALSE(untuned.time_ms);
  EXPECT_FALSE(std::filesystem::exists(database_));
  store("Tesla T4", 75, {1024, 1024}, 1);
  store("NVIDIA H200", 90, {4096, 4096}, 2);
  EXPECT_EQ(pick({1024, 1024}, h100), "similar-gpu 2");
  store(h100, 90, {8192, 8192}, 3);
  EXPECT_EQ(pick({1024, 1024}, h100), "nearest-size 3");
  store(h100, 90, {1024, 1024}, 5);
  EXPECT_EQ(pick({1024, 1024}, h100), "exact 5");
  EXPECT_EQ(stencil_.best({1024, 1024}, {h100}).time_ms, 0.5);
}

TEST_F(LibraryTest, AnUnconfirmedLeaderServesOnlyItsOwnJob) {
  store(h100, 90, {4096, 4096}, 2);
  store(h100, 90, {1024, 1024}, 4, {}, false);
  EXPECT_EQ(pick({1024, 1024}, h100), "exact 4");
  EXPECT_EQ(stencil_.best({1040, 1024}, {h100}).tuned_size, (Size{4096, 4096}));
}

TEST_F(LibraryTest, ReloadingHoldsNoMoreFilesOpen) {
  const auto open_after = [&](int reloads) {
    for (int i = 0; i < reloads; ++i) {
      library_.reload();
      pick({64, 64}, h100);
    }
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  store(h100, 90, {64, 64}, 2);
  const auto before = open_after(1);
  EXPECT_EQ(open_after(20), before);
}

TEST_F(LibraryTest, MatchesByShapeAndNotOnlyByArea) {
  store(h100, 90, {1024, 1024}, 1);
  store(h100, 90, {32768, 64}, 2);
  EXPECT_EQ(pick({16384, 64}, h100), "nearest-size 2");
}

TEST_F(LibraryTest, ReshapesAWinnerForASmallerOrLessAlignedJob) {
  store(h100, 90, {8192, 8192}, 4,
        {{"tile_size_x", 16}, {"tile_size_y", 8}, {"load_bytes", 16}, {"store_bytes", 16}});
  store(h100, 90, {8191, 8191}, 2);
  const auto shape_at = [&](const Size& size) {
    const auto found = stencil_.best(size, {h100}).configuration;
    return std::array{found.integer("tile_size_x"), found.integer("tile_size_y"),
                      found.integer("store_bytes"), found.integer("realign")};
  };
  EXPECT_THAT(shape_at({4096, 4096}), testing::ElementsAre(16, 8, 16, 0));
  EXPECT_THAT(shape_at({640, 480}), testing::ElementsAre(16, 2, 16, 0));
  EXPECT_THAT(shape_at({8200, 8192}), testing::ElementsAre(8, 8, 8, 0));
}

TEST_F(LibraryTest, PicksWhatReadingEveryWinnerWould) {
  Random random(1);
  const auto random_size = [&] {
    return Size{1 + std::int64_t(random() % 64), 8L << random() % 8};
  };
  for (int mark = 1; mark <= 12; ++mark)
    store(mark % 3 == 0 ? h100 : "Tesla T4", mark % 3 == 0 ? 90 : 75, random_size(), mark);
  const StencilProblem problem(parse_config(difference, "difference"));
  const auto all = known_winners(problem, Store(database_, Access::read));
  for (const auto* gpu : {"H100", "T4", "A100"}) {
    for (int round = 0; round < 20; ++round) {
      const auto job = problem.job(random_size());
      EXPECT_EQ(stencil_.best(job.size, {gpu}).configuration.values(),
                look_up(all, problem, gpu_model(gpu), job, Cache::cold).configuration);
    }
  }
}

TEST(ShippedWinners, AreAllFoundByTheirProblem) {
  std::map<std::string, std::vector<Winner>> by_problem{{content_hash("no problem"), {}}};
  for (const auto& winner : shipped_winners())
    by_problem[winner.record.problem.content].push_back(winner);
  for (const auto& [content, winners] : by_problem)
    EXPECT_EQ(format_winners(shipped_winners(content)), format_winners(winners));
}

TEST_F(LibraryTest, AnswersForAnyName) {
  store("NVIDIA Z9 NVL", 130, {64, 64}, 1);
  store("NVIDIA A100-PCIE-40GB", 80, {64, 64}, 2);
  store("NVIDIA H200 NVL", 90, {64, 64}, 3);
  EXPECT_EQ(pick({64, 64}, "z9"), "exact 1");
  EXPECT_EQ(pick({64, 64}, "A100"), "exact 2");
  EXPECT_EQ(pick({64, 64}, "NVIDIA H200"), "similar-gpu 3");
  EXPECT_EQ(pick({64, 64}, "NVIDIA A100 80GB PCIe"), "similar-gpu 2");
  EXPECT_THAT(pick({64, 64}, "Nobody's"), HasSubstr("similar-gpu"));
  const auto config = folder_.path() / "difference.json";
  write_file(config, difference);
  EXPECT_THAT(
      run_cli({"query", config, "--size", "64x64", "--gpu", "z9", "--db", database_}).output,
      HasSubstr("exact"));
}

TEST_F(LibraryTest, NeverReturnsWhatCannotRun) {
  store(h100, 90, {4096, 4096}, 16,
        {{"use_shmem", 1},
         {"block_size_x", 64},
         {"tile_size_x", 16},
         {"tile_size_y", 8},
         {"load_bytes", 16}});
  EXPECT_GT(stencil_.best({4096, 4096}, {h100}).shared_bytes, 64 << 10);
  EXPECT_LE(stencil_.best({4096, 4096}, {"T4"}).shared_bytes, 64 << 10);
  EXPECT_EQ(stencil_.best({4095, 4096}, {h100}).configuration.integer("load_bytes"), 1);
  store(h100, 90, {64, 64}, 2, {{"from_a_later_release", 1}});
  EXPECT_EQ(pick({64, 64}, h100), "nearest-size 16");
}

TEST_F(LibraryTest, TunesOnRequestAndReportsProgress) {
  const FakeGpu gpu;
  std::uint64_t heard = 0;
  const auto hear = [&](const Progress& progress) { return (heard = progress.evaluated) > 0; };
  const auto tuned = stencil_.tune({640, 480}, {.budget = "4", .device = 0, .on_progress = hear});
  EXPECT_EQ(heard, 4);
  EXPECT_EQ(tuned.kind, stenciltune::MatchKind::exact);
  EXPECT_EQ(stencil_.best({640, 480}, {h100}).time_ms, tuned.time_ms);
  const stenciltune::TuneOptions stopping{"1h", {}, 0, 0, [](const Progress&) { return false; }};
  EXPECT_THAT(error_of([&] { stencil_.tune({64, 48}, stopping); }), HasSubstr("was stopped"));
}

TEST_F(LibraryTest, GivesTheBlockAndGridOfAUsersKernel) {
  write_file(folder_.path() / "fill.cu", "__global__ void fill(float* to) { to[0] = 1; }");
  write_file(folder_.path() / "fill.json", R"({
    "ConfigurationSpace": {"TuningParameters": [
      {"Name": "block_size_x", "Type": "int", "Values": "[64, 128]", "Default": 128}]},
    "KernelSpecification": {"Language": "CUDA", "KernelName": "fill", "KernelFile": "fill.cu",
      "ProblemSize": [4096], "LocalSize": {"X": "block_size_x"},
      "Arguments": [{"Name": "to", "Type": "float", "MemoryType": "Vector", "Size": "ProblemSize[0]",
                     "FillType": "Constant", "FillValue": 0, "AccessType": "WriteOnly"}]}})");
  const auto fill = library_.stencil(folder_.path() / "fill.json");
  const auto match = fill.best({1000}, {h100});
  EXPECT_EQ(match.configuration.integer("block_size_x"), 128);
  EXPECT_EQ(match.block, (Dim3{128, 1, 1}));
  EXPECT_EQ(match.grid, (Dim3{8, 1, 1}));
  EXPECT_THAT(error_of([&] { fill.launch({}, {}); }), HasSubstr("is your own kernel"));
}

TEST_F(LibraryTest, RunsTheWorkerThatItIsGiven) {
  const auto stencil = Library({database_, {}, "/no/such/worker"}).stencil(difference);
  EXPECT_THAT(error_of([&] { stencil.tune({8, 8}, {.device = 0}); }), HasSubstr("/no/such/worker"));
}

TEST_F(LibraryTest, KeepsItsDatabaseAfterAChangeOfFolder) {
  store(h100, 90, {64, 64}, 2);
  const auto before = std::filesystem::current_path();
  std::filesystem::current_path(folder_.path());
  const Library library({database_.filename()});
  std::filesystem::current_path(before);
  EXPECT_EQ(library.stencil(difference).best({64, 64}, {h100}).time_ms, 0.5);
}

TEST_F(LibraryTest, NamesWhatIsWrongWithAView) {
  alignas(16) std::array<float, 256> memory{};
  const auto jacobi = library_.stencil("jacobi");
  const View good(memory.data(), {4, 4});
  const auto error_with = [&](const View& output, const LaunchOptions& options = {}) {
    return error_of([&] { jacobi.launch({good, good}, {output}, nullptr, options); });
  };
  float* spare = &memory[128];
  EXPECT_THAT(error_with({&memory[15], {4, 4}}), HasSubstr("'next' overlaps the input 'u'"));
  EXPECT_THAT(error_with({spare, {4, 4}, -16}), HasSubstr("flipped or transposed"));
  EXPECT_THAT(error_with({spare, {4, 4}, 4}), HasSubstr("flipped or transposed"));
  EXPECT_THAT(error_with({spare, {4, 4}, 18}), HasSubstr("multiples of 4 bytes"));
  EXPECT_THAT(error_with({spare, {4, 4}, INT64_MAX}), HasSubstr("no GPU can hold"));
  EXPECT_THAT(error_with({spare, {4, 5}}), HasSubstr("is 4x5, but must be 4x4 in a job of 4x4"));
  EXPECT_THAT(error_with({spare, Type::int32, {4, 4}}), HasSubstr("must be float, not int32"));
  EXPECT_THAT(error_with({nullptr, Type::float32, {4, 4}}), HasSubstr("null pointer"));
  EXPECT_THAT(error_with(View(spare, {4, 4}).with_channels(65)), HasSubstr("from 1 to 64"));
  EXPECT_THAT(error_with({spare, {4, 4}}, {{}, 2, spare, 16}), HasSubstr("this job needs 256"));
  EXPECT_THAT(error_with({spare, {4, 4}}, {{}, 2, spare, 256}),
              HasSubstr("scratch memory overlaps"));
  EXPECT_THAT(error_of([&] { jacobi.launch({good}, {good}); }), HasSubstr("has 2 inputs, not 1"));
}

TEST(BoundImages, NeverMissesAnOverlap) {
  const StencilProblem problem(parse_config(difference, "difference"));
  const std::array<std::uint8_t, 512> memory{};
  Random random(1);
  int side_by_side = 0;
  for (int round = 0; round < 3000; ++round) {
    const auto up_to = [&](int most) { return static_cast<std::int64_t>(random() % most) + 1; };
    const Size size{up_to(3), up_to(3), up_to(2)};
    std::array<int, 512> users{};
    const auto random_view = [&] {
      const auto pitch = 4 + 2 * up_to(2);
      const View view(&memory[up_to(24)], size, pitch, pitch * size.height + 3 * (up_to(3) - 1));
      for (std::int64_t cell = 0; cell < cell_count(size); ++cell) {
        const auto row = cell / size.width;
        ++users[static_cast<const std::uint8_t*>(view.data) - memory.data() + cell % size.width +
                row % size.height * pitch + row / size.height * view.plane_pitch];
      }
      return view;
    };
    const auto from = random_view();
    const auto to = random_view();
    const bool is_taken =
        error_of([&] { BoundImages(problem.pipeline(), {from}, {to}, {}); }) == "no error";
    ASSERT_FALSE(is_taken && std::count(users.begin(), users.end(), 2) > 0) << round;
    side_by_side += is_taken && size.height == 3 && size.depth == 2 ? 1 : 0;
  }
  EXPECT_GT(side_by_side, 0);
}

TEST_F(LibraryTest, KeepsKernelsOnDiskAndMendsADamagedOne) {
  const KernelCache cache(folder_.path() / "kernels");
  const Source source{"__global__ void nothing() {}", "nothing"};
  const auto compiled = cache.binary(source, 90);
  ASSERT_NE(compiled.log, "");
  const auto kept = cache.binary(source, 90);
  EXPECT_EQ(kept.log, "");  // Only a compilation has one.
  EXPECT_EQ(std::tie(kept.cubin, kept.entry), std::tie(compiled.cubin, compiled.entry));
  const auto entry = std::filesystem::directory_iterator(folder_.path() / "kernels")->path();
  std::filesystem::resize_file(entry, file_size(entry) - 1);
  EXPECT_EQ(cache.binary(source, 90).cubin, compiled.cubin);
  EXPECT_NE(cache.binary(source, 80).cubin, compiled.cubin);
  EXPECT_EQ(KernelCache(entry / "under a file").binary(source, 90).cubin, compiled.cubin);
}

TEST_F(LibraryTest, CompilesEachOfAProgramsKernelsOnce) {
  const KernelCache cache(folder_.path() / "kernels");
  const Source first{"__global__ void first() {}", "first"};
  const Source second{"__global__ void second() {}", "second"};
  cache.compile_together({first, second, first}, 90);
  for (const auto& source : {first, second}) {
    const auto kept = cache.binary(source, 90);
    EXPECT_THAT(kept.entry, HasSubstr(source.kernel));
    EXPECT_EQ(kept.log, "");
  }
}

TEST_F(LibraryTest, PreparesForAGpuThatIsNotHere) {
  stencil_.prepare({64, 64}, {.gpu = "T4", .alignment = 16});
  EXPECT_THAT(std::filesystem::directory_iterator(folder_.path() / "kernels")->path().string(),
              HasSubstr("sm75"));
}

TEST_F(LibraryTest, PreparesForAnArchitectureButNotForAGuess) {
  EXPECT_THAT(error_of([&] {
                stencil_.prepare({64, 64}, {"GeForce RTX 3080"});
              }),
              HasSubstr("such as sm_86"));
  stencil_.prepare({64, 64}, {.gpu = "sm_86", .alignment = 16});
  EXPECT_THAT(std::filesystem::directory_iterator(folder_.path() / "kernels")->path().string(),
              HasSubstr("sm86"));
}

TEST_F(LibraryTest, ReadsJsonTextHoweverItStarts) {
  for (const auto* start : {"\xef\xbb\xbf", " \t", "// A comment\n", "/* One */ "})
    EXPECT_EQ(library_.stencil(start + difference).description().inputs.at(0).name, "src");
}

TEST(CInterface, ReturnsCodesAndMessages) {
  stenciltune_library* library = nullptr;
  stenciltune_stencil* stencil = nullptr;
  stenciltune_match* match = nullptr;
  ASSERT_EQ(stenciltune_library_open(nullptr, &library), STENCILTUNE_OK);
  EXPECT_EQ(stenciltune_stencil_open(library, "gausian3", &stencil), STENCILTUNE_BAD_INPUT);
  EXPECT_THAT(stenciltune_last_error(), HasSubstr("did you mean 'gaussian3'"));
  ASSERT_EQ(stenciltune_stencil_open(library, difference.c_str(), &stencil), STENCILTUNE_OK);
  stenciltune_library_close(library);

  EXPECT_EQ(stenciltune_best(stencil, nullptr, &match), STENCILTUNE_BAD_INPUT);
  EXPECT_STREQ(stenciltune_last_error(), "job is NULL");
  EXPECT_EQ(stenciltune_launch(stencil, nullptr, 1, nullptr, 0, nullptr, nullptr),
            STENCILTUNE_BAD_INPUT);
  const stenciltune_job job{{640, 480, 0}, "H100", 0, 0, 0};
  ASSERT_EQ(stenciltune_best(stencil, &job, &match), STENCILTUNE_OK);
  EXPECT_EQ(match->kind, STENCILTUNE_DEFAULT);
  EXPECT_TRUE(std::isnan(match->time_ms));
  EXPECT_STREQ(match->parameters[0].name, "block_size_x");
  EXPECT_EQ(match->parameters[0].integer, match->block[0]);
  stenciltune_match_free(match);
  stenciltune_stencil_close(stencil);
}

}  // namespace
}  // namespace stenciltune::core
