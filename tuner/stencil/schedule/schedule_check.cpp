#include "stencil/schedule/schedule_check.hpp"

#include <map>

#include "stencil/model/reference.hpp"
#include "stencil/model/test_values.hpp"
#include "stencil/model/total.hpp"
#include "stencil/schedule/form_check.hpp"
#include "stencil/schedule/launch_plan.hpp"
#include "stencil/schedule/level_run.hpp"

namespace stenciltune::core {
namespace {

/// One step on a small image. The margin is computed too, since it could be all of that image.
std::vector<Pixels> reference_results(Stencil stencil, const Size& size,
                                      const std::vector<Pixels>& inputs) {
  stencil.is_interior = {};
  std::vector<Pixels> outputs;
  outputs.reserve(stencil.outputs.size());
  for (const auto& output : stencil.outputs)
    outputs.emplace_back(output.stored_bytes(size, 1), '\0');
  run_reference(stencil, size, 1, inputs, outputs);
  return outputs;
}

std::vector<Pixels> test_inputs(const Stencil& stencil, const Size& size, std::uint64_t seed) {
  std::vector<Pixels> inputs;
  for (const auto& input : stencil.inputs) {
    const std::size_t bytes = size_of(input.type);
    auto& pixels = inputs.emplace_back(input.stored_bytes(size, 1), '\0');
    for (std::size_t at = 0; at < pixels.size(); at += bytes) {
      const auto bits = scrambled(scrambled(seed, inputs.size()), at);
      store_element(input.type, test_value(input.type, ValueKind::positive, bits), &pixels[at]);
    }
  }
  return inputs;
}

/// Runs a plan's kernels on the CPU, a level at a time.
class PlanRun {
 public:
  PlanRun(const Stencil& stencil, const Size& size, const std::vector<Pixels>& inputs)
      : stencil_(stencil), size_(size) {
    for (int i = 0; i < std::ssize(inputs); ++i) images_[{ImageSet::inputs, i}] = inputs[i];
  }

  void run(const Group& group, const host::KernelPlan& kernel, int plane) {
    std::map<std::size_t, Pixels> unwanted;
    const auto image = [&](std::size_t slot) {
      const auto& used = kernel.images.at(slot);
      return used.stored == host::Stored::never ? &unwanted[slot]
                                                : &images_[{used.set, used.index}];
    };
    const auto loaded = group.stencil.inputs.size();
    std::map<int, Pixels> filled;
    for (int index = 0; index < group.level_count(); ++index) {
      const auto level = with_short_tables(group.level(index).stencil);
      const auto& [windows, fills, stores, looked_up] = group.wirings[index];
      LevelImages own;
      for (const int window : windows)
        own.inputs.push_back(group.is_stage(window) ? &filled[window] : image(window));
      for (const int i : looked_up)
        own.looked_up.push_back(image(loaded + group.results.size() + i));
      for (std::size_t i = 0; i < stores.size(); ++i)
        own.outputs.push_back(stores[i] >= 0 ? image(loaded + stores[i]) : &filled[fills[i]]);
      run_level(level, size_, plane, own);
      for (std::size_t i = 0; i < stores.size(); ++i) {
        if (fills[i] >= 0) filled[fills[i]] = *own.outputs[i];
        if (level.outputs[i].is_reduction())
          add_up(kernel.images.at(loaded + stores[i]).index, level.outputs[i].type);
      }
    }
  }

  Pixels output(int index) {
    auto pixels = images_[{ImageSet::outputs, index}];
    pixels.resize(stencil_.outputs[index].stored_bytes(size_, 1));
    if (const auto total = totals_.find(index); total != totals_.end())
      total->second.store(pixels.data());
    return pixels;
  }

 private:
  void add_up(int index, ElementType type) {
    auto& total = totals_.try_emplace(index, stencil_.outputs[index]).first->second;
    const auto& terms = images_[{ImageSet::outputs, index}];
    for (std::size_t at = 0; at < terms.size(); at += size_of(type)) {
      std::array<char, sizeof(double)> wide{};
      store_element(stencil_.outputs[index].type, load_element(type, &terms[at]), wide.data());
      total.add(type == ElementType::int64 ? &terms[at] : wide.data());
    }
  }

  const Stencil& stencil_;
  Size size_;
  std::map<std::pair<ImageSet, int>, Pixels> images_;
  std::map<int, Total> totals_;
};

Verdict check_cut(const Pipeline& pipeline, const Schedule& schedule, std::uint64_t seed) {
  const auto stencil = with_short_tables(pipeline.stencil());
  const Size size = stencil.dimensions == 3 ? Size{5, 4, 3} : Size{7, 6};
  const auto inputs = test_inputs(stencil, size, seed);
  const auto plan = launch_plan(pipeline, schedule);
  PlanRun run(stencil, size, inputs);
  for (int plane = 0; plane < plan.planes; ++plane) {
    for (std::size_t i = 0; i < schedule.size(); ++i)
      run.run(*schedule[i].group, plan.kernels[i], plane);
  }
  const auto expected = reference_results(stencil, size, inputs);
  const Workload workload{to_string(size) + ", on the CPU a level at a time", {}};
  Verdict verdict;
  for (int i = 0; i < std::ssize(expected) && verdict.is_correct(); ++i) {
    Buffer buffer{stencil.outputs[i].name, stencil.outputs[i].type, expected[i].size(),
                  Role::output};
    buffer.expected = expected[i];
    verdict = compare_on_host(workload, buffer, run.output(i));
  }
  return verdict;
}

}  // namespace

Verdict check_schedule(const Pipeline& pipeline, const Schedule& schedule, std::uint64_t seed) {
  for (const auto& [group, policy] : schedule) {
    if (auto verdict = check_form(*group, policy, seed); !verdict.is_correct()) return verdict;
  }
  return check_cut(pipeline, schedule, seed);
}

}  // namespace stenciltune::core
