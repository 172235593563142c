#pragma once

#include <bit>
#include <stenciltune/stenciltune.hpp>

#include "cuda/device.hpp"
#include "problem/verdict.hpp"
#include "stencil/images.hpp"
#include "stencil/model/read_stencil.hpp"

namespace stenciltune::core {

/// A job's images on the GPU, with the results that the CPU reference expects.
class Images {
 public:
  Images(const std::string& name, const Job& job, const Overrides& overrides = {})
      : Images(Pipeline(read_stencil(load_config(name), overrides)), job) {}

  Images(const Pipeline& pipeline, const Job& job)
      : workload_(workload_from_reference(pipeline, pipeline.stencil(), job, 0)) {
    std::erase_if(workload_.buffers, [](const Buffer& b) { return b.role == Role::scratch; });
    for (const auto& buffer : workload_.buffers) {
      const auto address = memory_.emplace_back(buffer.bytes).address();
      stream.upload(address, buffer.contents);
      const auto& image = image_named(pipeline.stencil(), buffer.name);
      (buffer.role == Role::input ? inputs : outputs)
          .push_back(View(std::bit_cast<void*>(address + buffer.rows.offset),
                          static_cast<Type>(buffer.type), image.stored_size(job.size, job.steps),
                          static_cast<std::int64_t>(buffer.rows.pitch))
                         .with_channels(image.shape().channels));
    }
  }

  void launch(const stenciltune::Stencil& stencil, const LaunchOptions& options = {}) const {
    stencil.launch(inputs, outputs, stream.get(), options);
  }

  /// Of a buffer: the inputs, and then the outputs.
  std::uint64_t address(std::size_t index) const { return memory_.at(index).address(); }

  /// Empty if the outputs are right, and every other byte is as it was.
  std::string fault() const {
    for (std::size_t i = 0; i < memory_.size(); ++i) {
      const auto found = stream.download(memory_[i].address(), memory_[i].size());
      const auto verdict = compare_on_host(workload_, workload_.buffers[i], found);
      if (!verdict.is_correct()) return verdict.reason;
    }
    return {};
  }

  Stream stream;
  std::vector<View> inputs;
  std::vector<View> outputs;

 private:
  Workload workload_;
  std::vector<DeviceMemory> memory_;
};

}  // namespace stenciltune::core
