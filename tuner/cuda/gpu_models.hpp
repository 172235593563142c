#pragma once

#include <string_view>
#include <vector>

#include "cuda/gpu.hpp"

namespace stenciltune::core {

/// The GPUs whose limits are known without asking a driver.
const std::vector<Gpu>& gpu_models();

/// Whether `part` is one or more whole words of a GPU's name, in any letter case.
bool is_part_of_name(std::string_view part, std::string_view name);

}  // namespace stenciltune::core
