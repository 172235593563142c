// What the library costs its caller: look-ups, launches, and first launches from the disk cache.
// With no GPU it measures only look-ups.
#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstring>
#include <stenciltune/stenciltune.hpp>

#include "base/process.hpp"
#include "base/text.hpp"
#include "cuda/device.hpp"
#include "runtime/kernel_cache.hpp"
#include "stencil/stencil_problem.hpp"
#include "store/store.hpp"

namespace stenciltune::core {
namespace {

constexpr Size frame{1920, 1080};

double median(std::vector<double> samples) { return summarize(std::move(samples)).time_ms; }

template <class Work>
double seconds_for(int repeats, const Work& work) {
  const auto start = Clock::now();
  for (int i = 0; i < repeats; ++i) work();
  return seconds_since(start) / repeats;
}

void report(const std::string& what, double seconds) {
  fmt::print("{:<68}{:>10.3f} {}\n", what, seconds * (seconds < 1e-4 ? 1e6 : 1e3),
             seconds < 1e-4 ? "us" : "ms");
  std::fflush(stdout);
}

void execute(const Path& file, const std::string& sql) {
  SQLite::Database(file.string(), SQLite::OPEN_READWRITE)
      .exec("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF;" + sql);
}

/// gaussian3 at 2,000 sizes, with 500 trials for each.
void fill_database(const Path& file) {
  const StencilProblem problem(load_config("gaussian3"));
  const auto gpu = assumed_gpu();
  JobRecord record{problem.identity(), gpu.name, {frame}};
  record.architecture = gpu.architecture;
  std::vector<Trial> trials(500, {problem.first_pick(gpu, {frame})});
  for (int i = 0; i < std::ssize(trials); ++i) {
    trials[i].configuration["strip_length"] = i;
    trials[i].timing.time_ms = 1 + i;
  }
  Store(file, Access::write).save(record, trials);
  // The other jobs are copies made in SQL, since saving each would take minutes.
  std::string sql =
      "CREATE TEMP TABLE j AS SELECT * FROM jobs; CREATE TEMP TABLE t AS SELECT * FROM trials; "
      "BEGIN;";
  for (int job = 1; job < 2000; ++job) {
    sql += R"(UPDATE j SET id = id + 1, width = width + 16, height = height + 1;
              UPDATE t SET id = id + 500, job = job + 1;
              INSERT INTO jobs SELECT * FROM j; INSERT INTO trials SELECT * FROM t;)";
  }
  execute(file, sql + "COMMIT");
}

/// The median of what new processes print, since only a new one does anything for the first time.
double in_new_processes(const std::string& step, const Path& folder,
                        const std::string& name = "gaussian3") {
  std::vector<double> samples;
  for (int i = 0; i < 5; ++i) {
    const auto result = run_command({"/proc/self/exe", step, folder, name}, Deadline(60));
    const auto seconds = parse_real(result.output);
    if (!seconds) fail(ErrorKind::failed, "{}: {}", step, result.output);
    samples.push_back(*seconds);
  }
  return median(samples);
}

Library library_in(const Path& folder) { return Library({folder / "results.db", folder}); }

void first_look_up(const Path& folder, const std::string& name) {
  fmt::print(
      "{}", seconds_for(1, [&] { library_in(folder).stencil(name).best(frame, {.gpu = "H100"}); }));
}

struct Frames {
  View view(const DeviceMemory& memory, Size size) const {
    return {std::bit_cast<void*>(memory.address()), type, size};
  }
  Type type;
  Stream stream = {};
  DeviceMemory from{4 * 1920 * 1080};
  DeviceMemory to{4 * 1920 * 1080};
};

void forget_verdicts(const Path& folder) {
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".verdict") std::filesystem::remove(entry);
  }
}

void first_launch(const Path& folder, const std::string& name) {
  use_gpu(0);
  const Frames frames{static_cast<Type>(read_stencil(load_config(name)).inputs[0].type)};
  fmt::print("{}", seconds_for(1, [&] {
               library_in(folder).stencil(name).launch({frames.view(frames.from, frame)},
                                                       {frames.view(frames.to, frame)},
                                                       frames.stream.get(), {.wait = true});
             }));
}

/// The host's time for a launch, in bursts too short to fill the GPU's queue.
void compare_launches(const Path& folder, const std::string& name, const LaunchOptions& options) {
  constexpr Size tiny{64, 8};
  const auto stencil = library_in(folder).stencil(name);
  const Frames frames{stencil.description().inputs.front().type};
  const auto from = frames.view(frames.from, tiny);
  const auto to = frames.view(frames.to, tiny);

  const StencilProblem problem(load_config(name));
  auto program = problem.program(stencil.best(tiny).configuration.values(), problem.job(tiny));
  const Kernel kernel(KernelCache(folder).binary(program.sources[0], describe_gpu(0).architecture));
  auto& bare = program.launches.front();
  auto& parameter = bare.arguments.front();
  for (const auto& [position, buffer] : parameter.addresses)
    std::memcpy(&parameter.bytes[position],
                static_cast<const void*>(buffer == 0 ? &from.data : &to.data), sizeof to.data);
  void* arguments = parameter.bytes.data();

  std::vector<double> ours;
  std::vector<double> theirs;
  for (int round = 0; round < 201; ++round) {
    ours.push_back(
        seconds_for(200, [&] { stencil.launch({from}, {to}, frames.stream.get(), options); }));
    frames.stream.wait();
    theirs.push_back(seconds_for(200, [&] {
      launch_kernel(kernel.function(), bare.grid, bare.block, bare.shared_bytes,
                    frames.stream.get(), &arguments);
    }));
    frames.stream.wait();
  }
  report(fmt::format("launch of {}{}", name, options.arguments.empty() ? "" : ", with arguments"),
         median(ours));
  report("  a bare cuLaunchKernel of the same kernel", median(theirs));
}

void repeated_look_up(const Path& folder, const std::string& what, const JobOptions& job) {
  const auto blur = library_in(folder).stencil("gaussian3");
  std::vector<double> samples(21);
  for (auto& sample : samples) sample = seconds_for(20'000, [&] { blur.best(frame, job); });
  report(what, median(samples));
}

void on_the_gpu(const Path& folder) {
  fmt::print("{}\n", describe_gpu(0).name);
  use_gpu(0);
  repeated_look_up(folder, "repeated look-up, for the current context", {});
  compare_launches(folder, "gaussian3", {});
  compare_launches(folder, "conv3", {.arguments = {{"w", std::vector(9, 0.125)}}});
  for (const auto* name : {"gaussian3", "gaussian5", "conv5", "median5", "bilateral5"}) {
    library_in(folder).stencil(name).prepare(frame, {.alignment = full_alignment});
    report(fmt::format("first launch of {} from the disk cache, until it has run", name),
           in_new_processes("first-launch", folder, name));
    report("  with no verdict there, so that the kernel is checked",
           in_new_processes("first-check", folder, name));
  }
}

void run_all() {
  const TemporaryFolder empty;
  try {
    on_the_gpu(empty.path());
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unavailable) throw;
    fmt::print("{}\n", error.what());
  }
  repeated_look_up(empty.path(), "repeated look-up, by a GPU's name", {.gpu = "H100"});
  const TemporaryFolder full;
  fill_database(full.path() / "results.db");
  report("first look-up in 1,000,000 trials, all of this stencil",
         in_new_processes("first-look-up", full.path()));
  execute(full.path() / "results.db", "UPDATE jobs SET problem = id % 20 WHERE id % 20 > 0");
  report("first look-up in 1,000,000 trials, of 20 stencils",
         in_new_processes("first-look-up", full.path()));
}

}  // namespace
}  // namespace stenciltune::core

int main(int count, char** words) try {
  using namespace stenciltune::core;
  if (count != 4) {
    run_all();
  } else {
    const std::string_view step = words[1];
    if (step == "first-check") forget_verdicts(words[2]);
    (step == "first-look-up" ? first_look_up : first_launch)(words[2], words[3]);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
