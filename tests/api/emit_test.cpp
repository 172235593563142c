#include <dlfcn.h>

#include <bit>
#include <cstring>

#include "base/process.hpp"
#include "cuda/device.hpp"
#include "problem/verdict.hpp"
#include "runtime/emit.hpp"
#include "stencil/images.hpp"
#include "support/gpu_images.hpp"
#include "support/programs.hpp"

namespace stenciltune::core {
namespace {

/// What `emit` writes for the wave equation.
using WaveLauncher = int(const void* u, size_t, const void* before, size_t, void* next, size_t,
                         void* next_scratch, void* now, size_t, void* now_scratch,
                         const float* courant2, int width, int height, int depth, int steps,
                         void* stream);

/// Takes the place of cudaLaunchKernel, and keeps each launch's bytes.
constexpr const char* recorder = R"(
#include <string>
std::string recorded;
extern "C" cudaError_t record(const void*, dim3 grid, dim3 block, void** parameter, size_t, cudaStream_t) {
  using Launch = stenciltune::kernel::Launch<stenciltune::kernel::group1::Stencil>;
  recorded.append((char*)&grid, sizeof grid).append((char*)&block, sizeof block);
  recorded.append((char*)*parameter, offsetof(Launch, arguments) + sizeof(float));
  return cudaSuccess;
}
extern "C" std::string* recording() { return &recorded; }
)";

std::string nvcc() {
  for (const Path home :
       {environment_variable("CUDA_HOME").value_or("/usr"), std::string("/usr/local/cuda")}) {
    if (exists(home / "bin/nvcc")) return home / "bin/nvcc";
  }
  return {};
}

/// The file for a stencil, whose function is `emitted`.
class Emitted {
 public:
  Emitted(const Config& config, const Overrides& overrides, const Configuration& settings,
          const Job& job)
      : problem(config, overrides),
        configuration(problem.with_settings(problem.first_pick(assumed_gpu(), job), settings,
                                            assumed_gpu(), job)),
        source(emit_source(problem, configuration, job, "emitted")) {}

  void build(const std::string& appended, const std::string& option) {
    const auto file = folder_.path() / "emitted.cu";
    const auto built = folder_.path() / "emitted.so";
    write_file(file, source + appended);
    const auto result = run_command({nvcc(), "-std=c++17", "-Werror=all-warnings", "-shared",
                                     "-Xcompiler=-fPIC", option, file, "-o", built},
                                    Deadline(300));
    ASSERT_EQ(result.status, 0) << result.output;
    library = dlopen(built.c_str(), RTLD_NOW);
    ASSERT_NE(library, nullptr) << dlerror();
  }

  const StencilProblem problem;
  const Configuration configuration;
  const std::string source;
  void* library = nullptr;

 private:
  TemporaryFolder folder_;
};

class EmittedWave : public Emitted {
 public:
  EmittedWave(const Configuration& settings, const Job& job)
      : Emitted(load_config("wave"), {.arguments = {{"courant2", "0.3"}}}, settings, job) {}

  /// On the buffers of `buffers_for`, at these addresses.
  int launch(const Job& job, std::vector<std::uint64_t> addresses, void* stream) const {
    const auto rows = buffers_for(problem.pipeline(), problem.stencil(), job).front().rows;
    const auto at = [&](std::size_t i) { return std::bit_cast<char*>(addresses[i] + rows.offset); };
    addresses.resize(6);
    return function_in<WaveLauncher>(library, "emitted")(
        at(0), rows.pitch, at(1), rows.pitch, at(2), rows.pitch, at(4), at(3), rows.pitch, at(5),
        nullptr, job.size.width, job.size.height, job.size.depth, job.steps, stream);
  }
};

/// Three kernels, of which the first fuses two levels.
class EmittedChain : public Emitted {
 public:
  explicit EmittedChain(const Job& job)
      : Emitted(chain_of(3), {},
                {{"queued_tiles", 0}, {"fused_levels", 1}, {"group1_fused_levels", 2}}, job) {}

  int launch(const Job& job, std::uint64_t from, std::uint64_t to, std::uint64_t stages,
             void* stream) const {
    using Launcher =
        int(std::uint64_t, size_t, std::uint64_t, size_t, std::uint64_t, int, int, int, void*);
    const auto rows = buffers_for(problem.pipeline(), problem.stencil(), job).front().rows;
    return function_in<Launcher>(library, "emitted")(
        from + rows.offset, rows.pitch, to + rows.offset, rows.pitch, stages, job.size.width,
        job.size.height, job.size.depth, stream);
  }
};

TEST(Emit, LaunchesAsTheLibraryDoes) {
  if (nvcc().empty()) GTEST_SKIP() << "no nvcc";
  EmittedWave wave({{"fused_steps", 2}, {"strip_length", 2}, {"block_size_y", 1}}, {{64, 64}, 4});
  ASSERT_NO_FATAL_FAILURE(wave.build(recorder, "-DcudaLaunchKernel=record"));
  auto& recorded = *function_in<std::string*()>(wave.library, "recording")();
  std::vector<std::uint64_t> addresses(6);
  for (std::size_t i = 0; i < addresses.size(); ++i) addresses[i] = (i + 1) << 40;

  for (const Job& job : {Job{{1000, 37, 3}, 5, 16, true}, Job{{4, 300'000}, 4}, Job{{1, 1}, 1}}) {
    std::string expected;
    for (auto& launch : wave.problem.program(wave.configuration, job).launches) {
      auto& [bytes, marks] = launch.arguments.front();
      for (const auto& mark : marks) bytes[mark.position + 5] = static_cast<char>(mark.buffer + 1);
      for (const auto& shape : {launch.grid, launch.block})
        expected.append(reinterpret_cast<const char*>(shape.data()), sizeof shape);
      expected += bytes.substr(0, bytes.size() - sizeof(float));  // Less the padding.
    }
    recorded.clear();
    ASSERT_EQ(wave.launch(job, addresses, nullptr), 0);
    EXPECT_EQ(recorded, expected) << to_string(job.size);
  }
  EXPECT_EQ(wave.launch({{5, 5}, 1, 4}, addresses, nullptr), CUDA_ERROR_MISALIGNED_ADDRESS);
}

TEST(Emit, PassesStagesFromKernelToKernelInTheMemoryGiven) {
  if (nvcc().empty()) GTEST_SKIP() << "no nvcc";
  const Job job{{64, 8}};
  EmittedChain chain(job);
  ASSERT_NO_FATAL_FAILURE(chain.build(recorder, "-DcudaLaunchKernel=record"));
  constexpr std::uint64_t from = 1 << 20, to = 2 << 20, stages = 3 << 20, image = 64 * 8 * 4;
  EXPECT_EQ(function_in<size_t(int, int, int)>(chain.library, "emitted_stage_bytes")(64, 8, 1),
            2 * image);
  ASSERT_EQ(chain.launch(job, from, to, stages, nullptr), 0);

  const auto& recorded = *function_in<std::string*()>(chain.library, "recording")();
  std::vector<std::uint64_t>
      addresses;  // Each launch's input and output, after its grid and block.
  for (std::size_t launch = 0; launch < 3; ++launch) {
    std::array<kernel::Image, 2> images;
    std::memcpy(&images, &recorded.at(launch * recorded.size() / 3 + 24), sizeof images);
    for (const auto& one : images) addresses.push_back(std::bit_cast<std::uint64_t>(one.data));
  }
  EXPECT_THAT(addresses,
              testing::ElementsAre(from, stages, stages, stages + image, stages + image, to));
}

TEST(Emit, LeavesNvccNothingToFuse) {
  if (nvcc().empty()) GTEST_SKIP() << "no nvcc";
  const TemporaryFolder folder;
  const auto file = folder.path() / "kernel.cu";
  for (const char* type : {"float", "double"}) {
    const StencilProblem problem(
        filter_config(type, type, "src(1, 0) / 4 + src(0, 0) * 3 - src(0, 1)"));
    write_file(file,
               emit_source(problem, problem.plain_configuration(), problem.job({64, 64}), "f"));
    const auto ptx = run_command({nvcc(), "-std=c++17", "-ptx", file, "-o", folder.path() / "ptx"},
                                 Deadline(300));
    ASSERT_EQ(ptx.status, 0) << ptx.output;
    // The assembler fuses only products that name no rounding.
    EXPECT_THAT(
        read_file(folder.path() / "ptx", 1 << 24),
        testing::AllOf(HasSubstr("mul.rn.f"), Not(HasSubstr("fma.")), Not(HasSubstr("mul.f"))));
  }
}

TEST(Emit, CompilesWithImagesOfEveryTypeAndAStageThatIsNotUsed) {
  if (nvcc().empty()) GTEST_SKIP() << "no nvcc";
  std::string inputs;
  for (const auto* type : {"uint8", "int8", "uint16", "int16", "int32", "half", "float", "double",
                           "bool", "uint32", "bfloat16"})
    inputs +=
        fmt::format(R"({}{{"Name": "a_{}", "Type": "{}"}})", inputs.empty() ? "" : ",", type, type);
  Emitted all(stencil_config(R"json("Inputs": [)json" + inputs + R"json(],
      "Arguments": [{"Name": "limit", "Type": "float", "Value": 2.5}],
      "Stages": [{"Name": "idle", "Expression": "a_int8(1, 0)"}],
      "Outputs": [{"Name": "dst", "Type": "uint16", "Expression": "min(a_half(1, 0), limit)"}])json"),
              {}, {{"use_registers", 0}}, {{64, 64}});
  ASSERT_NO_FATAL_FAILURE(all.build("", "-O0"));
  EXPECT_EQ(function_in<size_t(int, int, int)>(all.library, "emitted_stage_bytes")(64, 8, 1), 0);
}

/// With a planar input, a finer output, a table, a function of angles and a reduction.
class EmittedShapes : public Emitted {
 public:
  explicit EmittedShapes(const Job& job)
      : Emitted(
            stencil_config(
                R"json("Inputs": [{"Name": "a", "Type": "uint8", "Channels": 2, "Layout": "planar"}],
            "Tables": [{"Name": "t", "Type": "float", "Length": 200}],
            "Outputs": [{"Name": "b", "Type": "float", "Scale": 2, "Expression": "sin(t[a[1](1, 0)]) + step"}],
            "Reductions": [{"Name": "total", "Op": "sum", "Expression": "t[a(0, 0)]"}])json"),
            {.first_step = 5}, {{"tile_size_x", 2}, {"tile_size_y", 1}, {"queued_tiles", 0}}, job) {
  }

  int launch(const Images& images, void* stream) const {
    using Launcher = int(const void*, size_t, const void*, size_t, const void*, size_t, const void*,
                         void*, int, int, int, int, void*);
    const auto& a = images.inputs[0];
    const auto& b = images.outputs[0];
    return function_in<Launcher>(library, "emitted_from_step")(
        a.data, a.row_pitch, images.inputs[1].data, 200, b.data, b.row_pitch,
        images.outputs[1].data, nullptr, a.size.width, a.size.height, 1, 5, stream);
  }
};

TEST(Emit, CompilesWithImagesOfEveryShape) {
  if (nvcc().empty()) GTEST_SKIP() << "no nvcc";
  EmittedShapes shapes(Job{{64, 8}});
  ASSERT_NO_FATAL_FAILURE(shapes.build("", "--fmad=false"));
  EXPECT_THAT(shapes.source, HasSubstr("const float* in_t, size_t length_t"));
  EXPECT_EQ(function_in<size_t(int, int, int)>(shapes.library, "emitted_stage_bytes")(64, 8, 1),
            kernel::tallies_bytes);
}

TEST(Emit, WritesOneFileThatIncludesNoneOfOurs) {
  const auto outcome = run_cli({"emit", "gaussian3", "--size", "64x64", "--gpu", "Nobody's"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.output, HasSubstr("extern \"C\" cudaError_t launch_gaussian3("));
  EXPECT_THAT(outcome.output, Not(HasSubstr("#include \"")));
  EXPECT_EQ(run_cli({"emit", "gaussian3", "--function", "f(); //"}).status, 2);
}

class GpuEmit : public GpuTest {};

TEST_F(GpuEmit, GivesTheSameBitsUnderTheDefaultsOfNvcc) {
  if (nvcc().empty()) GTEST_SKIP() << "no nvcc";
  const Job job{{301, 77}, 11, full_alignment, true};
  EmittedWave wave({}, job);
  ASSERT_NO_FATAL_FAILURE(wave.build("", "-arch=native"));
  use_gpu(0);
  const Stream stream;
  const auto workload =
      workload_from_reference(wave.problem.pipeline(), wave.problem.stencil(), job, 1);
  std::vector<DeviceMemory> memory;
  std::vector<std::uint64_t> addresses;
  for (const auto& buffer : workload.buffers) {
    addresses.push_back(memory.emplace_back(buffer.bytes).address());
    if (buffer.role != Role::scratch) stream.upload(addresses.back(), buffer.contents);
  }
  ASSERT_EQ(wave.launch(job, addresses, stream.get()), 0);
  for (std::size_t i = 0; i < 4; ++i) {
    const auto found = stream.download(addresses[i], memory[i].size());
    EXPECT_EQ(compare_on_host(workload, workload.buffers[i], found).reason, "");
  }
}

TEST_F(GpuEmit, RunsImagesOfEveryShape) {
  if (nvcc().empty()) GTEST_SKIP() << "no nvcc";
  const Job job{{301, 77}, 1, full_alignment, true};
  EmittedShapes shapes(job);
  ASSERT_NO_FATAL_FAILURE(shapes.build("", "--fmad=false"));
  use_gpu(0);
  const Images images(shapes.problem.pipeline(), job);
  ASSERT_EQ(shapes.launch(images, images.stream.get()), 0);
  EXPECT_EQ(images.fault(), "");
}

TEST_F(GpuEmit, RunsAProgramOnMemoryThatItBorrows) {
  if (nvcc().empty()) GTEST_SKIP() << "no nvcc";
  const Job job{{301, 77}, 1, full_alignment, true};
  EmittedChain chain(job);
  ASSERT_NO_FATAL_FAILURE(chain.build("", "-arch=native"));
  use_gpu(0);
  const Images images(chain.problem.pipeline(), job);
  ASSERT_EQ(chain.launch(job, images.address(0), images.address(1), 0, images.stream.get()), 0);
  EXPECT_EQ(images.fault(), "");
}

}  // namespace
}  // namespace stenciltune::core
