#include "emulator/emulator.hpp"

#include <limits>
#include <mutex>

#include "base/process.hpp"
#include "base/text.hpp"

namespace stenciltune::core {
namespace {

std::vector<std::string> flags_for(const Emulator::Options& options) {
  if (!options.sanitize) return {"-O1"};
  return {"-O0", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"};
}

/// The job file that templates/emulator/runner.cpp reads.
std::string job_file(const Program& program, const std::vector<Buffer>& buffers) {
  std::string file;
  const auto put = [&](std::initializer_list<std::uint64_t> numbers) {
    file.append(reinterpret_cast<const char*>(numbers.begin()),
                numbers.size() * sizeof(std::uint64_t));
  };
  put({buffers.size()});
  for (const auto& buffer : buffers) {
    put({buffer.bytes});
    file += buffer.contents;
    file.append(buffer.bytes - buffer.contents.size(), '\x5b');
    put({buffer.rows.offset, buffer.rows.length, buffer.rows.pitch});
  }
  put({program.launches.size()});
  for (const auto& [grid, block, shared_bytes, arguments, kernel, starts_early] :
       program.launches) {
    put({kernel, program.sources[kernel].synchronizes ? 1U : 0U});
    put({grid[0], grid[1], grid[2], block[0], block[1], block[2], shared_bytes, arguments.size()});
    for (const auto& argument : arguments) {
      put({argument.bytes.size()});
      file += argument.bytes;
      put({argument.addresses.size()});
      for (const auto& address : argument.addresses) put({address.position, address.buffer});
    }
  }
  return file;
}

}  // namespace

Emulator::Emulator(const Options& options)
    : options_(options), compiler_(flags_for(options), options.stop) {}

/// Built once for each process.
Path Emulator::runner() const {
  static std::mutex mutex;
  static const TemporaryFolder runners;
  const std::lock_guard lock(mutex);
  auto path = runners.path() / (options_.sanitize ? "sanitized-runner" : "runner");
  if (!std::filesystem::exists(path)) {
    const auto verdict =
        compiler_.build({compiler_.folder() / "runner.cpp", "-rdynamic", "-ldl", "-o", path});
    if (!verdict.is_correct())
      fail(ErrorKind::unavailable, "{} cannot build the emulator: {}", compiler_.name(),
           verdict.reason);
  }
  return path;
}

Verdict Emulator::build(const Source& source) {
  if (kernels_.contains(source)) return {};
  const auto library = compiler_.folder() / fmt::format("kernel{}.so", kernels_.size());
  // Every kernel has the same names, and each must find its own.
  std::vector<std::string> arguments{compiler_.write_kernel(source, "cuda.hpp"),
                                     "-shared",
                                     "-fPIC",
                                     "-fvisibility=hidden",
                                     "-o",
                                     library};
  if (source.has_long_loops) arguments.emplace_back("-O1");
  auto verdict = compiler_.build(arguments);
  if (verdict.is_correct()) kernels_[source] = library;
  return verdict;
}

Verdict Emulator::run(const Program& program, std::vector<Buffer>& buffers) {
  const auto& folder = compiler_.folder();
  std::vector<std::string> command{runner(), folder / "job", folder / "result"};
  for (const auto& source : program.sources) {
    if (auto verdict = build(source); !verdict.is_correct()) return verdict;
    command.push_back(kernels_.at(source));
  }
  write_file(folder / "job", job_file(program, buffers));
  const auto result = run_command(command, Deadline(options_.timeout_seconds, options_.stop));
  if (!result.status)
    return {Status::timed_out, fmt::format("it ran for more than {} s", options_.timeout_seconds)};
  if (result.status != 0) {
    const auto cause = compile_failure(result.output).reason;
    return {Status::faulted,
            cause.empty() ? fmt::format("it ended with status {}", *result.status) : cause};
  }
  const auto bytes = read_file(folder / "result", std::numeric_limits<std::uint64_t>::max());
  std::size_t position = 0;
  for (auto& buffer : buffers) {
    buffer.contents = bytes.substr(position, buffer.bytes);
    position += buffer.bytes;
  }
  return {};
}

Verdict Emulator::validate(const Program& program, const Workload& workload) {
  auto results = workload.buffers;
  auto verdict = run(program, results);
  if (verdict.status == Status::faulted)
    verdict.reason = fmt::format("at {}: {}", workload.label, verdict.reason);
  for (std::size_t i = 0; i < results.size() && verdict.is_correct(); ++i) {
    verdict = compare_on_host(workload, workload.buffers[i], results[i].contents);
  }
  return verdict;
}

}  // namespace stenciltune::core
