#include "explain/occupancy.hpp"

#include <algorithm>

#include "base/size.hpp"

namespace stenciltune::core {
namespace {

struct Multiprocessor {
  int warps;
  int blocks;
};

Multiprocessor multiprocessor_of(int architecture) {
  if (architecture < 80) return {32, 16};
  if (architecture == 80 || architecture == 90 || architecture / 10 == 10) return {64, 32};
  return {48, architecture < 89 ? 16 : 24};
}

}  // namespace

Occupancy occupancy_of(const Gpu& gpu, int threads_a_block, const Resources& resources) {
  using Bound = Occupancy::Bound;
  // Each of four schedulers has its own registers, and gives them to warps eight a thread at a
  // time.
  constexpr int schedulers = 4;
  constexpr int registers_a_lane = 512;
  const auto most = multiprocessor_of(gpu.architecture);
  const int warps = std::max(1, divide_up(threads_a_block, 32));
  const int registers = round_up(std::max(1, resources.registers), 8);
  const int reserved_bytes = gpu.architecture >= 80 ? 1024 : 0;
  const int shared_bytes = round_up(std::max(1, resources.shared_bytes + reserved_bytes),
                                    gpu.architecture >= 80 ? 128 : 256);
  const auto [blocks, bound] = std::min<std::pair<int, Bound>>(
      {{most.warps / warps, Bound::threads},
       {most.blocks, Bound::block_count},
       {registers_a_lane / registers * schedulers / warps, Bound::registers},
       {(gpu.shared_bytes_per_block + reserved_bytes) / shared_bytes, Bound::shared_memory}});
  return {blocks, static_cast<double>(blocks * warps) / most.warps, bound};
}

}  // namespace stenciltune::core
