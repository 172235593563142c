#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace stenciltune::core {

/// What tuning needs to know of a GPU.
struct Gpu {
  std::string name;
  int architecture = 0;  ///< 90 for sm_90.
  int multiprocessors = 0;
  int shared_bytes_per_block = 0;
  std::int64_t l2_bytes = 0;
  // Known only of a GPU that is present:
  std::int64_t memory_bytes = 0;
  double clock_hz = 0;
  int driver_version = 0;
  bool is_guessed = false;  ///< Only its name is known.
};

inline constexpr int max_threads_per_block = 1024;

/// A model by its full name or a part of it, such as "H100" or "rtx 4090".
std::optional<Gpu> find_gpu_model(std::string_view name);
/// Likewise, but refuses a name that it does not know.
Gpu gpu_model(std::string_view name);
/// The GPU that is assumed where there is none: an H100.
Gpu assumed_gpu();

/// Floating-point instructions a second, a multiply-add being one. Empty without a clock rate.
std::optional<double> peak_rate(const Gpu& gpu, bool in_double);

}  // namespace stenciltune::core
