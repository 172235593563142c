// The part of `Internals` that is for a user's own kernel.
#include "api/internals.hpp"
#include "api/state.hpp"
#include "cuda/nvrtc.hpp"
#include "rig/execute.hpp"
#include "rig/user_arrays.hpp"
#include "runtime/context.hpp"

namespace stenciltune {

DeviceFacts Internals::describe_device(int device) {
  const auto gpu = core::describe_gpu(device);
  return {gpu.name, gpu.architecture, gpu.driver_version};
}

KernelSearch Internals::tune_kernel(const Stencil& kernel, const TuneOptions& options,
                                    const std::vector<TriedCandidate>& hearsay,
                                    const std::function<void(const TriedCandidate&)>& on_trial) {
  core::TuneOptions tuning;
  for (const auto& [configuration, status, reason, time_ms] : hearsay)
    tuning.hearsay.push_back({configuration, {core::parse_status(status), reason}, {time_ms}});
  tuning.on_trial = [&](const core::Trial& trial) {
    on_trial({trial.configuration, core::to_string(trial.verdict.status), trial.verdict.reason,
              trial.timing.time_ms});
  };
  const auto& variant = kernel.state_->variant(0);
  const auto job = variant.problem->job(variant.problem->sizes().at(0));
  const auto tuned = kernel.state_->tune(variant, job, options, std::move(tuning));
  return {tuned.best ? std::optional(tuned.best->configuration) : std::nullopt, tuned.warnings};
}

std::vector<std::string> Internals::run_kernel(const Stencil& kernel, int device) {
  const auto& problem = *kernel.state_->variant(0).problem;
  const auto job = problem.job(problem.sizes().at(0));
  const auto program = problem.program(problem.plain_configuration(), job);
  const auto binary = core::compile(program.sources.at(0), core::describe_gpu(device).architecture);
  if (binary.cubin.empty()) core::refuse("the kernel does not compile:\n{}", binary.log);

  const core::ContextScope context(device);
  const core::Stream stream;
  const auto loaded = std::make_shared<const core::Kernel>(binary);
  core::check_arguments(*loaded, program.launches.at(0));
  std::vector<core::DeviceMemory> memory;
  std::vector<CUdeviceptr> addresses;
  const auto workload = problem.workload(job);
  for (const auto& buffer : workload.buffers) {
    const auto address = addresses.emplace_back(memory.emplace_back(buffer.bytes).address());
    buffer.contents.empty() ? stream.fill(address, 0, buffer.bytes)
                            : stream.upload(address, buffer.contents);
    if (buffer.user && !buffer.user->symbol.empty())
      core::copy_to_symbol(*loaded, buffer.user->symbol, address, buffer.bytes, stream);
  }
  core::enqueue({loaded}, program.launches, addresses, stream);
  std::vector<std::string> arrays;
  arrays.reserve(memory.size());
  for (const auto& each : memory) arrays.push_back(stream.download(each.address(), each.size()));
  stream.wait();
  return arrays;
}

}  // namespace stenciltune
