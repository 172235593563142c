#include <set>
#include "base/text.hpp"
#include "cuda/nvrtc.hpp"
#include "emulator/emulator.hpp"
#include "rig/execute.hpp"
#include "stencil/images.hpp"
#include "stencil/stencil_problem.hpp"
#include "support/support.hpp"
#include "trial/session.hpp"

namespace stenciltune::core {
namespace {

Config lopsided(const std::string& type = "uint8") {
  return filter_config(type, type, "(src(-1, -1) + 2 * src(1, 0) + src(0, 1)) // 4");
}

Configuration with(const Problem& problem, const Job& job, std::string_view settings) {
  Configuration wanted;
  for (const auto& setting : split(settings, ' ')) parse_setting(setting, wanted);
  const auto likeliest = problem.first_pick(assumed_gpu(), job);
  return problem.with_settings(likeliest, wanted, assumed_gpu(), job);
}

/// The emulator allocates each image at its exact size, and stops at any access between its rows.
const std::vector<Job> regions{{{1, 1}, 1, 1, true},
                               {{16, 8}, 1, 1, true},
                               {{16, 8}, 1, 4, true},
                               {{33, 3}, 1, 16, true},
                               {{47, 5}, 1, 1, false}};
const std::vector<std::string> templates{"use_registers=0", "tile_size_x=16", "use_shmem=1"};

TEST(ImageShapes, NoAccessLeavesARegionOrPassesTheEndOfAnAllocation) {
  const StencilProblem problem(lopsided());
  Emulator emulator({});
  for (const auto& job : regions) {
    for (const auto& settings : templates) {
      const auto program = problem.program(with(problem, job, settings), job);
      EXPECT_EQ(emulator.validate(program, problem.workload(job)).reason, "") << settings;
    }
  }
}

TEST(ImageShapes, VeryTallWideAndDeepImagesFitTheGridsLimits) {
  const StencilProblem problem(lopsided());
  Emulator emulator({.sanitize = false});
  for (const Size& size : {Size{3, 600'000}, Size{600'000, 1}, Size{1, 2, 70'000}}) {
    const auto job = problem.job(size);
    const auto program = problem.program(
        with(problem, job,
             "block_size_x=1 block_size_y=1 tile_size_x=4 tile_size_y=1 strip_length=0"),
        job);
    for (const auto& launch : program.launches)
      EXPECT_LE(std::max(launch.grid[1], launch.grid[2]), max_grid_yz);
    EXPECT_EQ(emulator
                  .validate(program,
                            workload_from_reference(problem.pipeline(), problem.stencil(), job, 1))
                  .reason,
              "");
  }
}

TEST(ImageShapes, ATileTooLargeForSharedMemoryIsLeftOut) {
  const auto config = stencil_config(
      R"json("Inputs": [{"Name": "src", "Type": "double"}],
      "Outputs": [{"Name": "dst", "Type": "double", "Expression": "src(-1, -1) + src(1, 1)"}])json",
      R"("ConfigurationSpace": {"TuningParameters": [
      {"Name": "use_shmem", "Values": [1]}, {"Name": "block_size_x", "Values": [128]},
      {"Name": "block_size_y", "Values": [8]}, {"Name": "tile_size_x", "Values": [4]},
      {"Name": "tile_size_y", "Values": [1, 4, 8]}]})");
  const StencilProblem problem(config);
  const auto heights_on = [&](const char* gpu) {
    const auto space = problem.space(gpu_model(gpu), problem.job({4096, 4096}));
    std::set<std::string> heights;
    space.for_each([&](const Point& point) {
      heights.insert(to_string(space.configuration(point).at("tile_size_y")));
      return true;
    });
    return heights;
  };
  // The tiles take about 41, 140 and 272 KB.
  EXPECT_THAT(heights_on("H100"), testing::ElementsAre("1", "4"));
  EXPECT_THAT(heights_on("T4"), testing::ElementsAre("1"));
}

using GpuImageShapes = GpuTest;

TEST_F(GpuImageShapes, AreRightForEveryBlockShape) {
  const StencilProblem problem(lopsided());
  Session session({worker_command(built_program("stenciltune"))});
  auto jobs = regions;
  for (const Size& size : {Size{3, 600'000}, Size{600'000, 1}, Size{1, 2, 70'000}})
    jobs.push_back(problem.job(size));
  for (const auto& job : jobs) {
    std::vector<std::pair<std::string, Program>> programs;
    for (const auto& choice : templates) {
      for (const auto& [x, y] : {std::pair{1, 1}, {256, 1}, {32, 8}, {2, 128}}) {
        const auto settings = fmt::format("{} block_size_x={} block_size_y={}", choice, x, y);
        programs.emplace_back(settings, problem.program(with(problem, job, settings), job));
        session.compile(programs.back().second);
      }
    }
    const Session::Slot slot(
        session, workload_from_reference(problem.pipeline(), problem.stencil(), job, 1));
    for (const auto& [settings, program] : programs) {
      const auto executable = session.compile(program).executable(nullptr);
      EXPECT_EQ(slot.validate(executable, 30).reason, "") << settings;
    }
  }
}

/// The plain kernel could share a fault here, so some rows are checked against arithmetic.
TEST_F(GpuImageShapes, MoreThanFourBillionCellsAreRight) {
  constexpr std::int64_t width = 65536;
  constexpr std::int64_t rows = 65544;
  const auto gpu = describe_gpu(0);
  if (gpu.memory_bytes < 3 * width * rows) GTEST_SKIP() << "too little GPU memory";
  const StencilProblem problem(
      filter_config("uint8", "uint8", "src(1, 0) ^ (x + y + 3 * z) & 255"));
  const auto value_at = [](std::int64_t x, std::int64_t row) { return (x * 7 + row) % 251; };
  use_gpu(0);
  const Stream stream;
  const DeviceMemory src(width * rows);
  const DeviceMemory dst(width * rows);
  const std::array checked_rows{0L, 32767L, 32768L, 65535L, 65536L, rows - 1};
  for (const auto row : checked_rows) {
    std::string bytes;
    for (int x = 0; x < width; ++x) bytes += static_cast<char>(value_at(x, row));
    stream.upload(src.address() + row * width, bytes);
  }
  for (const std::int64_t height : {rows, rows / 8}) {
    const auto job = problem.job({width, height, rows / height});
    for (const auto& settings : templates) {
      const auto program = problem.program(with(problem, job, settings), job);
      const Kernels kernels{
          std::make_shared<const Kernel>(compile(program.sources[0], gpu.architecture))};
      stream.fill(dst.address(), 0, dst.size());
      enqueue(kernels, program.launches, std::array{src.address(), dst.address()}, stream);
      for (const auto row : checked_rows) {
        std::string expected;
        for (std::int64_t x = 0; x < width; ++x) {
          expected += static_cast<char>(value_at(std::min(x + 1, width - 1), row) ^
                                        (x + row % height + 3 * (row / height)));
        }
        EXPECT_TRUE(stream.download(dst.address() + row * width, width) == expected)
            << settings << ", row " << row << " of " << to_string(job.size);
      }
    }
  }
}

}  // namespace
}  // namespace stenciltune::core
