#pragma once

#include "recording/recording.hpp"
#include "tuning/tune.hpp"

namespace stenciltune::core {

/// Searches a recording as `tune` searches on a GPU. With a store, the trials are saved as
/// replayed, and the search starts from the fastest points of other imported recordings.
/// Earlier replays do not steer it, so a seed repeats a run, and completes one that was killed.
Tuned replay(const Recording& recording, const TuneOptions& options, Store* store = nullptr,
             const StopFlag* stop = nullptr);

}  // namespace stenciltune::core
