#include <algorithm>
#include <bit>

#include "cuda/device.hpp"
#include "grid/box_copier.hpp"
#include "runtime/context.hpp"
#include "runtime/launcher.hpp"

namespace stenciltune::core {
namespace {

using StreamOf = std::function<CUstream(Lane)>;

/// It runs some passes of one long job, so its buffers rotate as they would with no pause.
class GpuPiece : public Piece {
 public:
  GpuPiece(Launcher launcher, StreamOf stream_of)
      : launcher_(std::move(launcher)),
        scratch_(launcher_.scratch_bytes()),
        stream_of_(std::move(stream_of)) {}

  void start(std::vector<ImagePlace> images, host::Steps steps, ArgumentValues arguments) override {
    images_ = std::move(images);
    steps_ = {steps.count, steps.first, true, 0, 0};
    options_ = {std::move(arguments), 0, std::bit_cast<void*>(scratch_.address())};
  }

  void advance(int steps, Lane lane) override {
    steps_.resume_at = steps_.pause_at;
    steps_.pause_at += steps;
    launcher_.enqueue(places(), steps_, stream_of_(lane), options_);
  }

  ImagePlace current(std::size_t input) const override {
    const ImageRef first{ImageSet::inputs, static_cast<int>(input),
                         launcher_.stencil().inputs[input].shape()};
    const auto image =
        host::image_in_pass(launcher_.plan(), first, passes(steps_.pause_at), passes(steps_.count));
    return launcher_.place_of(image, places(), scratch_.address());
  }

  bool is_fresh(std::size_t input, int steps) const override {
    const auto& outputs = launcher_.plan().outputs;
    int source = static_cast<int>(input);
    for (int pass = passes(steps); pass > 0; --pass) {
      const auto feeder = std::ranges::find(outputs, source, &host::OutputPlan::feeds);
      if (feeder == outputs.end() || feeder->copies < 0) return feeder != outputs.end();
      source = feeder->copies;
    }
    return false;
  }

  int steps_a_pass() const override { return launcher_.plan().fused_steps; }

 private:
  int passes(int steps) const { return divide_up(steps, steps_a_pass()); }
  Launcher::Places places() const {
    return [this](std::size_t slot) { return images_[slot]; };
  }

  Launcher launcher_;
  DeviceMemory scratch_;
  StreamOf stream_of_;
  std::vector<ImagePlace> images_;
  host::Steps steps_ = {};
  LaunchOptions options_;
};

class GpuMachine : public Machine {
 public:
  GpuMachine(const KernelCache& cache, const CUstream& interior)
      : cache_(cache),
        device_(current_device().value_or(0)),
        gpu_(describe_gpu(device_)),
        interior_(interior),
        copier_(cache, gpu_, device_) {
    // So that a rim's blocks need not wait for all of the interior's.
    int least = 0, greatest = 0;
    CUstream stream = nullptr;
    check(context_driver().cuCtxGetStreamPriorityRange(&least, &greatest), "creating a stream");
    check(context_driver().cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, greatest),
          "creating a stream");
    rims_.reset(stream);
    CUevent event = nullptr;
    check(driver().cuEventCreate(&event, CU_EVENT_DISABLE_TIMING), "creating an event");
    event_.reset(event);
  }

  Gpu gpu() const override { return gpu_; }

  Memory allocate(std::uint64_t bytes) override {
    const auto owner = std::make_shared<DeviceMemory>(bytes);
    check(driver().cuMemsetD8Async(owner->address(), ordinary_byte, bytes, rims_.get()),
          "filling GPU memory");
    wait(Lane::rims);
    return {owner, std::bit_cast<char*>(owner->address())};
  }

  Memory allocate_on_host(std::uint64_t bytes) override {
    void* address = nullptr;
    check(context_driver().cuMemAllocHost(&address, std::max<std::uint64_t>(bytes, 1)),
          "allocating pinned memory");
    return {static_cast<char*>(address), context_driver().cuMemFreeHost};
  }

  void copy(const BoxCopy& box, Lane lane) override {
    auto one = box;
    for (int channel = 0; channel < box.channels; ++channel) {
      copier_.enqueue(one, stream_of(lane));
      for (auto* place : {&one.to, &one.from}) place->address += place->channel_pitch;
    }
  }

  void order_after(Lane lane) override {
    const auto other = lane == Lane::rims ? Lane::interior : Lane::rims;
    check(driver().cuEventRecordWithFlags(event_.get(), stream_of(lane), 0), "ordering streams");
    check(context_driver().cuStreamWaitEvent(stream_of(other), event_.get(), 0),
          "ordering streams");
  }

  void wait(Lane lane) override {
    check(driver().cuStreamSynchronize(stream_of(lane)), "running on the GPU");
  }

  std::unique_ptr<Piece> piece(const StencilProblem& problem, const Job& job, int most_steps,
                               Match& match) override {
    const KernelChecks checks(problem, cache_, gpu_, job);
    const auto ready = checks.on_gpu(checks.on_cpu(match), device_);
    match = ready.match;
    return std::make_unique<GpuPiece>(Launcher(problem.pipeline(), ready, {job.size, most_steps}),
                                      [this](Lane lane) { return stream_of(lane); });
  }

 private:
  CUstream stream_of(Lane lane) const { return lane == Lane::rims ? rims_.get() : interior_; }

  const KernelCache& cache_;
  int device_;
  Gpu gpu_;
  const CUstream& interior_;
  BoxCopier copier_;
  Owned<CUstream> rims_;
  Owned<CUevent> event_;
};

}  // namespace

std::unique_ptr<Machine> gpu_machine(const KernelCache& cache, const CUstream& interior) {
  return std::make_unique<GpuMachine>(cache, interior);
}

}  // namespace stenciltune::core
