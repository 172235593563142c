#pragma once

#include "store/store.hpp"

namespace stenciltune::core {

/// The job's confirmed winner, which new tuning must beat. For a stencil that has none under
/// today's templates and compiler, it is the latest from before, fitted to today's parameters.
std::optional<Winner> earlier_winner(const Store& store, const Problem& problem, const Gpu& gpu,
                                     const JobRecord& record);

}  // namespace stenciltune::core
