#include "cuda/gpu.hpp"

#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cuda/gpu_models.hpp"

namespace stenciltune::core {
namespace {

/// Spaces around each word, so that "A10" is not found in "A100".
std::string as_words(std::string_view name) {
  return " " + replace_all(replace_all(lower_case(trim(name)), "-", " "), "_", " ") + " ";
}

}  // namespace

const std::vector<Gpu>& gpu_models() {
  constexpr int kib = 1 << 10;
  constexpr std::int64_t mib = 1 << 20;
  static const std::vector<Gpu> table{
      {"NVIDIA H100 80GB HBM3", 90, 132, 227 * kib, 50 * mib},
      {"NVIDIA H100 PCIe", 90, 114, 227 * kib, 50 * mib},
      {"NVIDIA H200", 90, 132, 227 * kib, 60 * mib},
      {"NVIDIA B200", 100, 148, 227 * kib, 126 * mib},
      {"NVIDIA A100-SXM4-80GB", 80, 108, 163 * kib, 40 * mib},
      {"NVIDIA A10", 86, 72, 99 * kib, 6 * mib},
      {"NVIDIA RTX A4000", 86, 48, 99 * kib, 4 * mib},
      {"NVIDIA GeForce RTX 3090", 86, 82, 99 * kib, 6 * mib},
      {"NVIDIA L4", 89, 58, 99 * kib, 48 * mib},
      {"NVIDIA L40S", 89, 142, 99 * kib, 96 * mib},
      {"NVIDIA GeForce RTX 4090", 89, 128, 99 * kib, 72 * mib},
      {"NVIDIA GeForce RTX 5090", 120, 170, 99 * kib, 96 * mib},
      {"Tesla T4", 75, 40, 64 * kib, 4 * mib},
  };
  return table;
}

bool is_part_of_name(std::string_view part, std::string_view name) {
  return as_words(name).find(as_words(part)) != std::string::npos;
}

std::optional<Gpu> find_gpu_model(std::string_view name) {
  for (const auto& model : gpu_models()) {
    if (is_part_of_name(name, model.name)) return model;
  }
  return std::nullopt;
}

Gpu gpu_model(std::string_view name) {
  if (const auto model = find_gpu_model(name)) return *model;
  std::vector<std::string> names;
  for (const auto& model : gpu_models()) names.push_back(model.name);
  refuse("unknown GPU {}{}", quote(name), suggest(name, names));
}

Gpu assumed_gpu() { return gpu_models().front(); }

std::optional<double> peak_rate(const Gpu& gpu, bool in_double) {
  if (gpu.clock_hz == 0) return std::nullopt;
  const int architecture = gpu.architecture;
  int lanes = architecture <= 80 ? 64 : 128;
  if (in_double)
    lanes = architecture == 80 || architecture == 90 || architecture == 100 ? lanes / 2 : 2;
  return gpu.clock_hz * gpu.multiprocessors * lanes;
}

}  // namespace stenciltune::core
