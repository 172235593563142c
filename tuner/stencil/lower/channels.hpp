#pragma once

#include "stencil/model/stencil.hpp"

namespace stenciltune::core {

/// Chooses how kernels go through the channels, and returns the stencil in that form.
///
/// Where one graph computes them all, they are the `channels` columns of a cell if the outputs are
/// interleaved, or `planes` that are launched in turn if those are planar. Otherwise each is
/// written out: a stage becomes one stage a channel, an output has a result for each, and every
/// read says which it takes.
Stencil with_channels_resolved(const Stencil& program);

}  // namespace stenciltune::core
