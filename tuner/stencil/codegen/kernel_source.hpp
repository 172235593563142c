#pragma once

#include <string>

#include "cuda/source.hpp"
#include "stencil/schedule/schedule.hpp"

namespace stenciltune::core {

/// The templates need it defined where a kernel starts early.
inline constexpr std::string_view early_start_macro = "ST_STARTS_EARLY";

/// A group's functors and its fitted policy, around one of the templates. It does not depend on
/// the image size or the strip length, nor on the block's shape without shared memory.
struct KernelText {
  std::string header;  ///< The template's file.
  std::string body;    ///< It defines `stencil_kernel`, and belongs in the templates' namespace.
};
KernelText kernel_text(const ScheduledGroup& kernel);

std::vector<Source> kernel_sources(const Schedule& schedule);

/// Of all the code that a kernel's source compiles, its templates included.
std::string hash_of_source(const Source& source);
std::string hash_of_sources(const std::vector<Source>& sources);

}  // namespace stenciltune::core
