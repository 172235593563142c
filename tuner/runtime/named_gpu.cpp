#include "runtime/named_gpu.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cuda/gpu_models.hpp"

namespace stenciltune::core {
namespace {

bool is_same_name(std::string_view a, std::string_view b) {
  return is_part_of_name(a, b) && is_part_of_name(b, a);
}

/// A model that shares a word such as "A100" with the name.
std::optional<Gpu> relative_of(std::string_view name) {
  for (const auto& word : split(replace_all(std::string(name), "-", " "), ' ')) {
    const auto lower = lower_case(word);
    const bool names_a_chip = lower.find_first_of("0123456789") != std::string::npos &&
                              !lower.ends_with("gb") && !lower.starts_with("hbm") &&
                              !lower.starts_with("sxm");
    if (auto model = names_a_chip ? find_gpu_model(word) : std::nullopt) return model;
  }
  return std::nullopt;
}

Gpu stranger(std::string_view name, std::optional<int> architecture) {
  constexpr int least_shared_bytes = 48 << 10;
  auto gpu = relative_of(name);
  if (architecture && (!gpu || gpu->architecture != *architecture)) {
    const auto& models = gpu_models();
    const auto peer = std::find_if(models.begin(), models.end(), [&](const Gpu& model) {
      return model.architecture == *architecture;
    });
    gpu = peer == models.end() ? std::nullopt : std::optional(*peer);
  }
  if (!gpu) {
    gpu = assumed_gpu();
    gpu->architecture = architecture.value_or(gpu->architecture);
    gpu->shared_bytes_per_block = least_shared_bytes;
    gpu->is_guessed = !architecture;
  }
  gpu->name = name;
  return *gpu;
}

}  // namespace

Gpu named_gpu(std::string_view name, const std::vector<GpuJobs>& tuned) {
  name = trim(name);
  if (name.empty()) refuse("a GPU's name cannot be empty");
  if (lower_case(name).starts_with("sm_")) {
    const auto architecture = parse_integer(name.substr(3));
    if (!architecture || *architecture < 75 || *architecture > 999)
      refuse("{} is not an architecture from sm_75 on", quote(name));
    return stranger(name, static_cast<int>(*architecture));
  }
  // A whole name comes first, so that "NVIDIA H200" is not taken for "NVIDIA H200 NVL".
  for (const auto matches : {is_same_name, is_part_of_name}) {
    for (const auto& record : tuned) {
      if (!matches(name, record.gpu)) continue;
      const auto model = find_gpu_model(record.gpu);
      return model && model->name == record.gpu ? *model
                                                : stranger(record.gpu, record.architecture);
    }
    for (const auto& model : gpu_models()) {
      if (matches(name, model.name)) return model;
    }
  }
  return stranger(name, std::nullopt);
}

}  // namespace stenciltune::core
