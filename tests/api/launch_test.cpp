// GpuLaunch also runs where there is no GPU, on tests/support/mock_cuda.
#include <bit>
#include <stenciltune/stenciltune.hpp>
#include <thread>

#include <future>
#include "base/json.hpp"
#include "base/process.hpp"
#include "cuda/device.hpp"
#include "image/array.hpp"
#include "runtime/context.hpp"
#include "support/gpu_images.hpp"
#include "support/support.hpp"

namespace stenciltune::core {
namespace {

class GpuLaunch : public GpuTest {
 protected:
  void SetUp() override {
    GpuTest::SetUp();
    if (!IsSkipped()) use_gpu(0);
  }

  stenciltune::Stencil plain(const std::string& name) const {
    const auto stencil = library_.stencil(name);
    return stencil.with_settings(stencil.plain_configuration());
  }

  static std::string fault_of(const stenciltune::Stencil& stencil, const Job& job) {
    const Images images(stencil.description().name, job, {.steps = job.steps});
    images.launch(stencil, {.steps = job.steps});
    return images.fault();
  }

  Library library_;
};

TEST_F(GpuLaunch, IsRightAtAnyPitchAndTouchesNothingBetweenRows) {
  const auto blur = library_.stencil("gaussian3");
  EXPECT_EQ(fault_of(blur, {{64, 9}}), "");
  EXPECT_EQ(fault_of(blur, {{1, 1}}), "");
  EXPECT_EQ(fault_of(blur, {{37, 5, 2}, 1, full_alignment, true}), "");
  EXPECT_EQ(fault_of(blur, {{16, 8}, 1, 1, true}), "");
  EXPECT_EQ(fault_of(blur, {{131, 3}, 1, 1, false}), "");
}

TEST_F(GpuLaunch, SplitsAGridThatIsTooTall) {
  const auto narrow = plain("gaussian3").with_settings({{"block_size_x", 4}, {"block_size_y", 1}});
  EXPECT_EQ(fault_of(narrow, {{3, 70'000}, 1, 1}), "");
}

TEST_F(GpuLaunch, TakesChannelsFromTheViews) {
  const Images images("gaussian3", {{21, 6}, 1, 1}, {.channels = 3});
  images.launch(plain("gaussian3"));
  EXPECT_EQ(images.fault(), "");
}

TEST_F(GpuLaunch, TakesImagesOfEveryShape) {
  for (const auto* name : {"demosaic", "pyramid_down"})
    EXPECT_EQ(fault_of(library_.stencil(name), {{37, 5, 2}, 1, 1, true}), "");
  const auto config = stencil_config(R"json(
      "Inputs": [{"Name": "u", "Type": "float", "Channels": 5, "Layout": "planar"}, {"Name": "k", "Type": "float", "Axes": "yz"}],
      "Tables": [{"Name": "pulse", "Type": "float", "Length": 9}], "Steps": 3,
      "Outputs": [{"Name": "v", "Type": "float", "Layout": "planar", "Feeds": "u", "Expression": "u(1, 0, -1) * k(0, 1, 0) + pulse[step]"}],
      "Reductions": [{"Name": "norm", "Op": "sum", "Expression": "u(0, 0, 0) ** 2"}])json");
  const auto stencil = library_.stencil(to_text(*config.document));
  const Images images(Pipeline(read_stencil(config, {.first_step = 4})), {{9, 4, 3}, 3, 4, true});
  stencil.launch_with(images.inputs, images.outputs, images.stream.get(), {}, {.first_step = 4});
  EXPECT_EQ(images.fault(), "");

  EXPECT_EQ(stencil.shape("k", {9, 4, 3}).size, (Size{4, 3}));
  const auto error_with = [&](std::size_t slot, const std::function<void(View&)>& change) {
    auto views = images.inputs;
    views.insert(views.end(), images.outputs.begin(), images.outputs.end());
    change(views[slot]);
    return error_of([&] { stencil.launch({views.data(), 3}, {views.data() + 3, 2}); });
  };
  EXPECT_THAT(error_with(0, [](View& view) { view.channels = 4; }),
              HasSubstr("'u' has 4 channel(s), not 5"));
  EXPECT_THAT(error_with(1,
                         [](View& view) {
                           view.size = {3, 4};
                         }),
              HasSubstr("'k' is 3x4, but must be 4x3"));
  EXPECT_THAT(error_with(2,
                         [](View& view) {
                           view.size = {3, 3};
                         }),
              HasSubstr("the table 'pulse' is 3x3"));
  EXPECT_THAT(error_with(4, [](View& view) { view.size = {1}; }),
              HasSubstr("a value for each of 3 step(s)"));
  EXPECT_THAT(error_with(3,
                         [&](View& view) {
                           view.data = static_cast<const char*>(images.inputs[0].data) +
                                       4 * 12 * view.row_pitch;
                         }),
              HasSubstr("overlaps the input 'u'"));
}

TEST_F(GpuLaunch, WritesOneHalfOfAnImageFromTheOther) {
  const Stream stream;
  const DeviceMemory memory(12);
  stream.upload(memory.address(), std::string("aaa...aaa..."));
  const auto* left = std::bit_cast<const std::uint8_t*>(memory.address());
  plain("gaussian3").launch({{left, {3, 2}, 6}}, {{left + 3, {3, 2}, 6}}, stream.get());
  EXPECT_EQ(stream.download(memory.address(), 12), "aaaaaaaaaaaa");
}

TEST_F(GpuLaunch, AlternatesStepsThroughScratchMemory) {
  const auto wave = plain("wave");
  for (const int steps : {2, 5}) EXPECT_EQ(fault_of(wave, {{19, 7}, steps, 4, true}), "");
}

TEST_F(GpuLaunch, IsCapturedInAGraph) {
  const auto wave = plain("wave");
  const Images images("wave", {{19, 7}, 3, 4}, {.steps = 3});
  const DeviceMemory scratch(wave.scratch_bytes({19, 7}, {.steps = 3}));
  const auto graph = images.stream.capture([&] {
    images.launch(wave, {{}, 3, std::bit_cast<void*>(scratch.address()), scratch.size()});
  });
  EXPECT_NE(images.fault(), "");
  check(driver().cuGraphLaunch(graph.get(), images.stream.get()), "launching a graph");
  EXPECT_EQ(images.fault(), "");
}

TEST_F(GpuLaunch, KeepsStagesInScratchMemoryThatItBorrowsOrIsGiven) {
  const auto opening = plain("opening5");
  const Job job{{19, 7, 2}, 1, 1, true};
  EXPECT_EQ(fault_of(opening, job), "");

  const Images images("opening5", job);
  const DeviceMemory scratch(opening.scratch_bytes(job.size));
  LaunchOptions options{.scratch = std::bit_cast<void*>(scratch.address()), .scratch_bytes = 16};
  EXPECT_THAT(error_of([&] { images.launch(opening, options); }), HasSubstr("scratch"));
  options.scratch_bytes = scratch.size();
  const auto graph = images.stream.capture([&] { images.launch(opening, options); });
  EXPECT_NE(images.fault(), "");
  check(driver().cuGraphLaunch(graph.get(), images.stream.get()), "launching a graph");
  EXPECT_EQ(images.fault(), "");
}

TEST_F(GpuLaunch, ChecksANewKernelBesideTheStrictestCapture) {
  const Images images("laplacian", {{19, 7}, 1, 4});
  check(driver().cuStreamBeginCapture(images.stream.get(), CU_STREAM_CAPTURE_MODE_GLOBAL),
        "capturing");
  images.launch(plain("laplacian"));
  CUgraph graph = nullptr;
  EXPECT_EQ(driver().cuStreamEndCapture(images.stream.get(), &graph), CUDA_SUCCESS);
  const Owned<CUgraph> owned(graph);
  EXPECT_NE(images.fault(), "");
}

TEST_F(GpuLaunch, GivesEachThreadItsOwnArgumentsWithNoContextOfItsOwn) {
  const auto wave = plain("wave");
  std::vector<Images> jobs;
  for (const auto* value : {"0.125", "0.375"})
    jobs.emplace_back("wave", Job{{19, 7}, 1, 4}, Overrides{.arguments = {{"courant2", value}}});
  const auto repeat = [&](const Images& images, double value) {
    for (int i = 0; i < 8; ++i) images.launch(wave, {.arguments = {{"courant2", {value}}}});
  };
  std::thread first(repeat, std::cref(jobs[0]), 0.125);
  std::thread second(repeat, std::cref(jobs[1]), 0.375);
  first.join();
  second.join();
  for (const auto& images : jobs) EXPECT_EQ(images.fault(), "");
}

TEST_F(GpuLaunch, NamesAWrongArgument) {
  const Images images("wave", {{4, 4}});
  const auto error_with = [&](const LaunchOptions& options) {
    return error_of([&] { images.launch(plain("wave"), options); });
  };
  EXPECT_THAT(error_with({{{"courant", {1}}}}), HasSubstr("did you mean 'courant2'"));
  EXPECT_THAT(error_with({{{"courant2", {1, 2}}}}), HasSubstr("has 1 value(s), not 2"));
  EXPECT_THAT(error_with({{{"courant2", {1e300}}}}), HasSubstr("not a value of type float"));
}

TEST_F(GpuLaunch, RefusesHostMemory) {
  const Images images("gaussian3", {{16, 4}});
  const std::vector<std::uint8_t> host(64);
  const auto launch = [&] {
    plain("gaussian3").launch({{host.data(), {16, 4}}}, images.outputs, images.stream.get());
  };
  EXPECT_THAT(error_of(launch), HasSubstr("the input 'src' is host memory"));
  EXPECT_THAT(error_of([&] { images.stream.capture(launch); }), HasSubstr("is host memory"));
}

TEST_F(GpuLaunch, CompilesNothingAfterPrepare) {
  const TemporaryFolder cache;
  const auto erode =
      Library({.kernel_cache = cache.path()}).stencil("erode3").with_settings({{"tile_size_x", 2}});
  erode.prepare({10, 3});
  EXPECT_GT(std::filesystem::remove_all(cache.path()), 1);
  EXPECT_EQ(fault_of(erode, {{10, 3}, 1, 1, true}), "");
  EXPECT_FALSE(std::filesystem::exists(cache.path()));
}

TEST_F(GpuLaunch, ChecksAKernelOnceForAllProcesses) {
  const TemporaryFolder folder;
  const auto cache = folder.path() / "cache/stenciltune/kernels";
  write_image(folder.path() / "in.npy", {ElementType::uint8, {2, 3}, "abcdef"});
  const auto run = [&] {
    const auto result = run_command(
        {"env", "XDG_CACHE_HOME=" + (folder.path() / "cache").string(),
         built_program("stenciltune"), "run", "erode3", "--in", folder.path() / "in.npy", "--out",
         folder.path() / "out.npy", "--set", "use_registers=0"},
        Deadline(120));
    EXPECT_EQ(result.status, 0) << result.output;
    std::map<Path, std::filesystem::file_time_type> files;
    for (const auto& entry : std::filesystem::directory_iterator(cache))
      files[entry.path().extension()] = entry.last_write_time();
    return files;
  };
  const auto first = run();
  EXPECT_THAT(first, testing::ElementsAre(testing::Key(".kernel"), testing::Key(".verdict")));
  EXPECT_EQ(run(), first);
}

TEST_F(GpuLaunch, ServesTheRunCommand) {
  const TemporaryFolder folder;
  const auto file = [&](const std::string& name) { return (folder.path() / name).string(); };
  std::string floats(4 * 5 * 7, '\0');
  for (std::size_t i = 0; i < floats.size(); i += 4)
    store_element(ElementType::float32, static_cast<double>(i % 11), &floats[i]);
  write_image(file("u.npy"), {ElementType::float32, {5, 7}, floats});
  for (const std::string device : {"0", "reference"}) {
    const auto outcome = run_cli({"run", "jacobi", "--in", "u=" + file("u.npy"), "--in",
                                  "edge=" + file("u.npy"), "--out", file(device + ".npy"),
                                  "--steps", "4", "--set", "use_registers=0", "--device", device});
    ASSERT_EQ(outcome.status, 0) << outcome.output;
  }
  EXPECT_EQ(read_image(file("0.npy")).bytes, read_image(file("reference.npy")).bytes);
}

/// Too much for the emulator.
class GpuLargeLaunch : public GpuLaunch {};

TEST_F(GpuLargeLaunch, IsRightOnTallAndWideImages) {
  for (const auto& blur : {library_.stencil("gaussian3"), plain("gaussian3")}) {
    EXPECT_EQ(fault_of(blur, {{3, 600'000}, 1, 1}), "");
    EXPECT_EQ(fault_of(blur, {{600'000, 1}}), "");
  }
}

TEST_F(GpuLargeLaunch, IsCapturedWithMemoryThatTheGraphAllocates) {
  const Images images("jacobi", {{64, 20}, 3}, {.steps = 3});
  const auto graph = images.stream.capture([&] {
    CUdeviceptr scratch = 0;
    check(context_driver().cuMemAllocAsync(&scratch, 1 << 20, images.stream.get()), "allocating");
    images.launch(plain("jacobi"), {{}, 3, std::bit_cast<void*>(scratch), 1 << 20});
    check(context_driver().cuMemFreeAsync(scratch, images.stream.get()), "freeing");
    images.launch(plain("jacobi"), {.steps = 3});
  });
  check(driver().cuGraphLaunch(graph.get(), images.stream.get()), "launching a graph");
  EXPECT_EQ(images.fault(), "");
}

TEST_F(GpuLargeLaunch, ChecksANewKernelWhileTheCallersStreamIsHeldUp) {
  const TemporaryFolder cache;
  const Library library({.kernel_cache = cache.path()});
  const Images images("gaussian5", {{640, 48}});
  // Loading a kernel can wait for the GPU, so another library does that, and keeps its own verdict.
  images.launch(library_.stencil("gaussian5"), {.wait = true});
  std::promise<void> release;
  auto released = release.get_future();
  const auto hold_up = [](void* future) {
    static_cast<std::future<void>*>(future)->wait_for(std::chrono::seconds(20));
  };
  check(function_in<decltype(cuLaunchHostFunc)>(driver().library, "cuLaunchHostFunc")(
            images.stream.get(), hold_up, &released),
        "holding up");
  images.launch(library.stencil("gaussian5"));
  EXPECT_EQ(
      function_in<decltype(cuStreamQuery)>(driver().library, "cuStreamQuery")(images.stream.get()),
      CUDA_ERROR_NOT_READY);
  release.set_value();
  EXPECT_EQ(images.fault(), "");
  EXPECT_FALSE(std::filesystem::is_empty(cache.path()));
}

TEST_F(GpuLargeLaunch, FusesStepsWithARemainder) {
  EXPECT_EQ(fault_of(library_.stencil("jacobi"), {{300, 200}, 21}), "");
}

TEST_F(GpuLargeLaunch, RepeatsAProgramInAnyCut) {
  const auto water = library_.stencil("shallow_water");
  for (const auto& cut : {water, water.with_settings({{"fused_levels", 2}})})
    EXPECT_EQ(fault_of(cut, {{300, 200}, 3}), "");
}

TEST_F(GpuLargeLaunch, TakesMoreSharedMemoryThanTheDefault) {
  const auto tiled = library_.stencil("conv3").with_settings({{"use_shmem", 1},
                                                              {"block_size_x", 64},
                                                              {"block_size_y", 16},
                                                              {"tile_size_x", 4},
                                                              {"tile_size_y", 4}});
  EXPECT_GT(tiled.best({300, 200}).shared_bytes, 48 << 10);
  EXPECT_EQ(fault_of(tiled, {{300, 200}}), "");
}

TEST_F(GpuLargeLaunch, ReachesPastTwoToThe31Cells) {
  const Size size{65'536, 40'000};
  const Stream stream;
  const DeviceMemory from(cell_count(size));
  const DeviceMemory to(cell_count(size));
  const auto last_row = cell_count(size) - size.width;
  stream.fill(from.address(), 16, from.size());
  stream.fill(from.address() + last_row, 32, size.width);
  stream.fill(to.address(), 0, to.size());
  library_.stencil("gaussian3")
      .launch({{std::bit_cast<std::uint8_t*>(from.address()), size}},
              {{std::bit_cast<std::uint8_t*>(to.address()), size}}, stream.get());
  const auto row_of = [&](char value) { return std::string(size.width, value); };
  EXPECT_TRUE(stream.download(to.address() + last_row - 2 * size.width, 3 * size.width) ==
              row_of(16) + row_of(20) + row_of(28));
}

}  // namespace
}  // namespace stenciltune::core
