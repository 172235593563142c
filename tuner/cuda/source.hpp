#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace stenciltune::core {

/// One kernel's CUDA source. It can include the templates by name.
struct Source {
  std::string text;
  std::string kernel;  ///< Its name, as C++ would write it.
  std::vector<std::string> options = {};
  std::string file_name = "kernel.cu";
  /// Whether its threads meet at barriers or shuffles, which the emulator needs fibres for.
  bool synchronizes = true;
  /// Whether little code runs for long, so that the emulator gains by optimizing it.
  bool has_long_loops = false;
  /// A user's own source has these headers, by name, and no templates to hide its own files.
  std::optional<std::map<std::string, std::string>> headers = {};

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads the implied comparisons with 0.
  auto operator<=>(const Source&) const = default;
};

struct Resources {
  int registers = 0;
  int spill_bytes = 0;
  int shared_bytes = 0;
};

/// What compiling a `Source` gave. If it failed, `cubin` is empty and `log` says why.
struct Binary {
  std::string cubin;
  std::string entry;  ///< The kernel's symbol.
  std::string log;
  Resources resources;
  double seconds = 0;  ///< That a compile pool took for it.
};

using Dim3 = std::array<std::uint32_t, 3>;
inline constexpr std::uint32_t max_grid_yz = 65535;

}  // namespace stenciltune::core
