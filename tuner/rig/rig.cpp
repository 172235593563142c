#include "rig/rig.hpp"

#include <sys/resource.h>

#include <utility>
#include "base/size.hpp"
#include "cuda/nvrtc.hpp"
#include "rig/execute.hpp"
#include "trial/worker.hpp"

namespace stenciltune::core {

Reply Rig::judged(const std::function<Reply()>& work) const {
  try {
    return work();
  } catch (const CudaError& error) {
    if (error.code() == CUDA_ERROR_OUT_OF_MEMORY)
      fail(ErrorKind::failed, "the GPU has too little free memory: {}", error.what());
    // A fault stays with the context; a refusal leaves it usable.
    const bool is_spoilt = driver().cuStreamSynchronize(stream_.get()) != CUDA_SUCCESS;
    return {.verdict = {is_spoilt ? Status::faulted : Status::launch_refused, error.what()}};
  }
}

Kernels Rig::kernels_of(const Executable& executable) {
  auto before = std::exchange(last_kernels_, {});
  Kernels kernels;
  for (const auto& binary : executable.binaries) {
    auto& kernel = last_kernels_[binary.cubin];
    if (!kernel) kernel = before[binary.cubin];
    if (!kernel) kernel = std::make_shared<const Kernel>(binary);
    kernels.push_back(kernel);
  }
  return kernels;
}

Reply Rig::answer(const LoadRequest& request) {
  return judged([&] {
    workloads_.try_emplace(request.slot, request, gpu_, kernels_, stream_);
    return Reply{};
  });
}

Reply Rig::answer(const UnloadRequest& request) {
  workloads_.erase(request.slot);
  return {};
}

Reply Rig::answer(const ValidateRequest& request) {
  return judged([&] {
    const auto& executable = request.executable;
    return Reply{
        .verdict =
            workloads_.at(request.slot).validate(kernels_of(executable), executable.launches)};
  });
}

Reply Rig::time(std::vector<Timed> subjects, const TimingPlan& plan) {
  if (!plan.with_arithmetic) return {.timings = timer_.time(subjects, plan)};
  subjects.push_back({[this](std::size_t /*copy*/) { kernels_.multiply_add(); }});
  auto timings = timer_.time(subjects, plan);
  const auto arithmetic = timings.back();
  timings.pop_back();
  return {.timings = timings, .arithmetic = arithmetic};
}

Reply Rig::answer(const TimeRequest& request) {
  return judged([&] {
    auto& workload = workloads_.at(request.slot);
    // A graph of a long job on many copies takes longer to build than to run.
    constexpr std::size_t launches_in_a_graph = 512;
    auto count = timer_.copies_for(workload.bytes(), request.plan.cache);
    for (const auto& executable : request.executables)
      count = std::min(count, divide_up(launches_in_a_graph,
                                        std::max<std::size_t>(1, executable.launches.size())));
    const auto buffers = workload.copies(count);
    std::vector<Timed> subjects;
    for (const auto& executable : request.executables) {
      const auto kernels = kernels_of(executable);
      workload.set_constants(kernels);
      subjects.push_back({[&, kernels](std::size_t copy) {
                            enqueue(kernels, executable.launches, buffers[copy], stream_);
                          },
                          buffers.size(), workload.bytes()});
    }
    if (request.copy_bytes == 0) return time(subjects, request.plan);

    // The floor is the faster of the driver's copy and a kernel's.
    const auto half = round_up<std::uint64_t>(request.copy_bytes / 2, 256);
    const auto copies = timer_.copies_for(2 * half, request.plan.cache);
    const DeviceMemory memory(2 * half * copies);
    kernels_.fill(memory.address(), memory.size(), ElementType::int32, 0);
    const auto from = [&](std::size_t copy) { return memory.address() + 2 * half * copy; };
    subjects.push_back(
        {[&](std::size_t copy) { stream_.copy(from(copy) + half, from(copy), half); }, copies,
         2 * half});
    subjects.push_back(
        {[&](std::size_t copy) { kernels_.copy(from(copy) + half, from(copy), half); }, copies,
         2 * half});
    auto reply = time(subjects, request.plan);
    auto& timings = reply.timings;
    const auto by_kernel = timings.back();
    timings.pop_back();
    if (by_kernel.time_ms < timings.back().time_ms) timings.back() = by_kernel;
    return reply;
  });
}

void run_worker() {
  std::unique_ptr<Rig> rig;
  const auto answer = [&]<class Body>(const Body& request) -> Reply {
    if constexpr (std::is_same_v<Body, CompileRequest>) {
      setpriority(PRIO_PROCESS, 0,
                  10);  // Compilers must not starve the worker that drives the GPU.
      return {.binary = compile(request.source, request.architecture)};
    } else if constexpr (std::is_same_v<Body, OpenRequest>) {
      const auto gpu = describe_gpu(request.device);
      use_gpu(request.device);
      rig = std::make_unique<Rig>(gpu);
      return {.gpu = gpu};
    } else {
      return rig->answer(request);
    }
  };
  serve([&](const Request& request) { return std::visit(answer, request); });
}

}  // namespace stenciltune::core
