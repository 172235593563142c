#include "runtime/distance.hpp"

#include <algorithm>
#include <cmath>

namespace stenciltune::core {
namespace {

double octaves_apart(std::int64_t a, std::int64_t b) {
  return a == b ? 0 : std::fabs(std::log2(static_cast<double>(a) / static_cast<double>(b)));
}

}  // namespace

/// By each extent, and not only by area. Alignment and fused steps change the kind of kernel that
/// wins, so they count for more than a size does.
double job_distance(const Job& tuned, Cache tuned_cache, const Job& job, Cache cache) {
  constexpr int most_fused_steps = 24;
  const auto& a = tuned.size;
  const auto& b = job.size;
  const bool same_class = (tuned.alignment >= wide_alignment) == (job.alignment >= wide_alignment);
  return octaves_apart(a.width, b.width) + octaves_apart(a.height, b.height) +
         octaves_apart(a.depth, b.depth) + (same_class ? 0 : 4) +
         0.25 * octaves_apart(tuned.alignment, job.alignment) +
         0.01 * octaves_apart(tuned.steps, job.steps) +
         4 * octaves_apart(std::min(tuned.steps, most_fused_steps),
                           std::min(job.steps, most_fused_steps)) +
         (tuned_cache == cache ? 0 : 0.5);
}

double gpu_distance(const std::string& tuned_name, int tuned_architecture, const Gpu& gpu) {
  if (tuned_name == gpu.name) return 0;
  const auto model = find_gpu_model(tuned_name);
  const double size = model ? octaves_apart(model->multiprocessors, gpu.multiprocessors) : 0.5;
  return 1 + std::abs(tuned_architecture - gpu.architecture) + size;
}

}  // namespace stenciltune::core
