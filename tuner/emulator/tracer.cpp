#include "emulator/tracer.hpp"

#include <dlfcn.h>

#include <cstring>
#include <unordered_map>
#include <utility>

#include "base/process.hpp"
#include "emulator/host_compiler.hpp"
#include "templates/emulator/listener.hpp"

namespace stenciltune::core {
namespace {

/// Gathers the accesses of a warp's lanes, which run one after another, into requests.
class Gatherer final : public emulator::Listener {
 public:
  /// The requests of `run_lane(0)` to `run_lane(lanes - 1)`. A lane cannot know how later ones will
  /// vote, so the warp runs again until no vote is overturned.
  template <class Run>
  std::vector<WarpRequest> gather(int lanes, const Run& run_lane) {
    do {
      is_overturned_ = false;
      instructions_.clear();
      requests_.clear();
      for (lane_ = 0; lane_ < lanes; ++lane_) run_lane(lane_);
    } while (is_overturned_);
    return std::move(requests_);
  }

  void access(const void* site, const char* address, int bytes, bool is_shared,
              bool is_store) override {
    auto& instruction = instructions_[site];
    const auto turn = instruction.next_turn(lane_);
    if (turn == instruction.requests.size()) {
      // A search in data, as for a histogram's bin, may never end on the zeros that it gets here.
      constexpr std::size_t most_requests = 250'000;
      if (requests_.size() == most_requests)
        fail(ErrorKind::unavailable,
             "a warp's accesses depend on its data, or are too many to trace");
      instruction.requests.push_back(requests_.size());
      requests_.push_back({bytes, is_shared, is_store});
      requests_.back().addresses.fill(WarpRequest::idle);
    }
    requests_[instruction.requests[turn]].addresses[lane_] =
        reinterpret_cast<std::uintptr_t>(address);
  }

  bool vote(const void* site, bool condition) override {
    const auto turn = instructions_[site].next_turn(lane_);
    auto& outcomes = votes_[site];
    if (turn == outcomes.size()) outcomes.push_back(condition);
    if (outcomes[turn] && !condition) {
      outcomes[turn] = false;
      is_overturned_ = true;
    }
    return outcomes[turn];
  }

 private:
  struct Instruction {
    std::vector<std::size_t> requests;
    int last_lane = -1;
    std::size_t turns = 0;

    /// How often `lane` has been here before.
    std::size_t next_turn(int lane) {
      if (std::exchange(last_lane, lane) != lane) turns = 0;
      return turns++;
    }
  };

  std::unordered_map<const void*, Instruction> instructions_;
  std::unordered_map<const void*, std::vector<bool>> votes_;
  std::vector<WarpRequest> requests_;
  int lane_ = 0;
  bool is_overturned_ = false;
};

/// As templates/emulator/tracer.cpp defines it.
using TraceThread = void (*)(const Dim3*, void**, emulator::Listener*);

/// The argument's bytes, with its buffers far enough apart for the largest image.
std::string with_addresses(const KernelArgument& argument) {
  constexpr std::uint64_t spacing = std::uint64_t{1} << 48;
  auto bytes = argument.bytes;
  for (const auto& [position, buffer] : argument.addresses) {
    std::uint64_t address = 0;
    std::memcpy(&address, &bytes[position], sizeof address);
    address += (buffer + 1) * spacing;
    std::memcpy(&bytes[position], &address, sizeof address);
  }
  return bytes;
}

/// GCC must not copy a call onto two paths, move it into a branch or merge it with another, which
/// would regroup the requests. Clang is told so by attributes.
std::vector<std::string> flags_against_copies(const HostCompiler& compiler, const StopFlag* stop) {
  const auto version = run_command({compiler.name(), "--version"}, Deadline(60, stop)).output;
  if (version.find("clang") != std::string::npos) return {};
  return {"-fno-thread-jumps", "-fno-tree-sink",     "-fno-tree-ch",        "-fno-tree-tail-merge",
          "-fno-crossjumping", "-fno-code-hoisting", "-fno-reorder-blocks", "-fno-tree-vectorize"};
}

}  // namespace

Tracer::Tracer(const Source& source, const StopFlag* stop) {
  const HostCompiler compiler(
      {"-O2", "-shared", "-fPIC", "-fvisibility=hidden", "-fno-optimize-sibling-calls"}, stop);
  const auto path = compiler.folder() / "traced.so";
  auto arguments = flags_against_copies(compiler, stop);
  arguments.insert(arguments.end(), {compiler.write_kernel(source, "traced_cuda.hpp"),
                                     compiler.folder() / "tracer.cpp", "-o", path});
  constexpr double timeout_seconds = 60;  // The other figures are worth more than waiting.
  if (const auto verdict = compiler.build(arguments, timeout_seconds); !verdict.is_correct())
    fail(ErrorKind::unavailable, "{} cannot build the kernel: {}", compiler.name(), verdict.reason);
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) fail(ErrorKind::unavailable, "cannot load the kernel: {}", dlerror());
  library_.reset(library, dlclose);
  trace_thread_ = dlsym(library, "trace_thread");
}

std::vector<WarpRequest> Tracer::requests(const Launch& launch, const Dim3& block, int warp) const {
  std::vector<std::string> values(launch.arguments.size());
  std::vector<void*> arguments(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = with_addresses(launch.arguments[i]);
    arguments[i] = values[i].data();
  }
  const auto& shape = launch.block;
  const int first = warp * WarpRequest::lane_count;
  const auto threads = static_cast<int>(shape[0] * shape[1] * shape[2]);
  Gatherer gatherer;
  return gatherer.gather(std::min(WarpRequest::lane_count, threads - first), [&](int lane) {
    const std::uint32_t index = first + lane;
    const Dim3 thread{index % shape[0], index / shape[0] % shape[1], index / shape[0] / shape[1]};
    const std::array place{thread, block, shape, launch.grid};
    reinterpret_cast<TraceThread>(trace_thread_)(place.data(), arguments.data(), &gatherer);
  });
}

}  // namespace stenciltune::core
