#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "config/config.hpp"
#include "config/overrides.hpp"
#include "stencil/model/stencil.hpp"

namespace stenciltune::core {

Stencil read_stencil(const Config& config, const Overrides& overrides = {});

/// Whether the config fixes `Channels`, for the stencil or for every input. If not, they come from
/// the caller or the image.
bool states_channels(const Config& config);

}  // namespace stenciltune::core
