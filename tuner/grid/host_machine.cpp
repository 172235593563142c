#include <bit>
#include <cstring>
#include <limits>

#include "emulator/emulator.hpp"
#include "grid/machine.hpp"
#include "runtime/launcher.hpp"
#include "stencil/codegen/kernel_source.hpp"
#include "stencil/images.hpp"

namespace stenciltune::core {
namespace {

/// Each advance is a whole job, from the outputs of the one before.
class HostPiece : public Piece {
 public:
  HostPiece(const StencilProblem& problem, const Job& job, const Match& match, Emulator* emulator)
      : pipeline_(problem.pipeline()),
        stencil_(problem.stencil()),
        job_(job),
        schedule_(problem.schedule(match.configuration, job)),
        sources_(emulator != nullptr ? kernel_sources(schedule_) : std::vector<Source>()),
        emulator_(emulator) {
    stencil_.has_partial_totals = true;
  }

  void start(std::vector<ImagePlace> images, host::Steps steps, ArgumentValues arguments) override {
    images_ = std::move(images);
    stencil_.first_step = steps.first;
    stencil_.arguments = arguments_with(pipeline_.stencil(), {std::move(arguments)});
    for (std::size_t i = 0; i < stencil_.inputs.size(); ++i) {
      if (stencil_.inputs[i].is_table()) stencil_.inputs[i].table_length = images_[i].length;
    }
  }

  void advance(int steps, Lane /*lane*/) override {
    job_.steps = steps;
    auto buffers = buffers_for(pipeline_, stencil_, job_);
    const auto inputs = stencil_.inputs.size();
    for (std::size_t slot = 0; slot < images_.size(); ++slot) {
      auto& buffer = buffers[slot];
      if (emulator_ == nullptr) buffer.rows.pitch = buffer.rows.length;
      if (stencil_.image_in_slot(slot).is_reduction())
        buffer.rows = {0, steps * sizeof(kernel::PartialTotal),
                       steps * sizeof(kernel::PartialTotal)};
      auto box = box_into(buffer, slot);
      buffer.bytes = (box.extent[1] * box.extent[2] * box.channels - 1) * buffer.rows.pitch +
                     buffer.rows.length;
      buffer.contents.resize(buffer.bytes);
      copy_on_host(box_into(buffer, slot));
    }
    compute(buffers);
    for (std::size_t slot = inputs; slot < images_.size(); ++slot) {
      auto box = box_into(buffers[slot], slot);
      std::swap(box.to, box.from);
      copy_on_host(box);
      if (const auto fed = stencil_.image_in_slot(slot).feeds) images_[*fed] = images_[slot];
      if (stencil_.image_in_slot(slot).is_reduction()) images_[slot].address += buffers[slot].bytes;
    }
    stencil_.first_step += steps;
  }

  ImagePlace current(std::size_t input) const override { return images_[input]; }
  bool is_fresh(std::size_t /*input*/, int /*steps*/) const override { return true; }
  int steps_a_pass() const override { return max_steps; }  // Copies are done before it starts.

 private:
  BoxCopy box_into(Buffer& buffer, std::size_t slot) const {
    const auto shape = stencil_.image_in_slot(slot).shape();
    auto extent = host::stored_extent(shape, extent_of(job_.size));
    const auto to = host::place_with_pitch(std::bit_cast<std::uint64_t>(buffer.contents.data()),
                                           static_cast<std::int64_t>(buffer.rows.pitch), extent);
    extent[0] = static_cast<std::int64_t>(buffer.rows.length);
    return {to, images_[slot], extent, shape.planes()};
  }

  void compute(std::vector<Buffer>& buffers) const {
    if (emulator_ != nullptr) {
      const auto verdict =
          emulator_->run({sources_, launches_for(pipeline_, schedule_, job_, stencil_)}, buffers);
      if (!verdict.is_correct())
        fail(ErrorKind::failed, "the emulated kernel failed: {}", verdict.reason);
      return;
    }
    std::vector<Pixels> inputs;
    std::vector<Pixels> outputs;
    for (std::size_t slot = 0; slot < images_.size(); ++slot)
      (slot < stencil_.inputs.size() ? inputs : outputs)
          .push_back(std::move(buffers[slot].contents));
    run_reference(stencil_, job_.size, job_.steps, inputs, outputs);
    for (std::size_t i = 0; i < outputs.size(); ++i)
      buffers[inputs.size() + i].contents = std::move(outputs[i]);
  }

  const Pipeline& pipeline_;
  Stencil stencil_;
  Job job_;
  Schedule schedule_;
  std::vector<Source> sources_;
  Emulator* emulator_;
  std::vector<ImagePlace> images_;
};

class HostMachine : public Machine {
 public:
  HostMachine(const KernelCache& cache, bool emulates) : cache_(cache) {
    if (emulates)
      emulator_.emplace(Emulator::Options{
          .sanitize = false, .timeout_seconds = std::numeric_limits<double>::infinity()});
  }

  Gpu gpu() const override { return assumed_gpu(); }
  Memory allocate(std::uint64_t bytes) override {
    const auto owner = std::make_shared<std::string>(bytes, ordinary_byte);
    return {owner, owner->data()};
  }
  Memory allocate_on_host(std::uint64_t bytes) override { return allocate(bytes); }
  void copy(const BoxCopy& box, Lane /*lane*/) override { copy_on_host(box); }
  void order_after(Lane /*lane*/) override {}
  void wait(Lane /*lane*/) override {}

  std::unique_ptr<Piece> piece(const StencilProblem& problem, const Job& job, int /*most_steps*/,
                               Match& match) override {
    if (emulator_) match = KernelChecks(problem, cache_, gpu(), job).on_cpu(match);
    return std::make_unique<HostPiece>(problem, job, match, emulator_ ? &*emulator_ : nullptr);
  }

 private:
  const KernelCache& cache_;
  std::optional<Emulator> emulator_;
};

}  // namespace

std::unique_ptr<Machine> host_machine(const KernelCache& cache, bool emulates) {
  return std::make_unique<HostMachine>(cache, emulates);
}

}  // namespace stenciltune::core
