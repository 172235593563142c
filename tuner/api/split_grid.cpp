#include "api/split_grid.hpp"

#include "api/state.hpp"
#include "cuda/device.hpp"
#include "grid/grid_job.hpp"
#include "runtime/context.hpp"

namespace stenciltune {
namespace {

/// A communicator's axes are an array's first ones.
core::Ranks ranks_from(const std::vector<int>& layout, const GridOptions& options, int dimensions) {
  if (layout.empty()) return options.ranks;
  if (layout.size() > 3)
    core::refuse("a Cartesian communicator can have up to 3 axes, not {}", layout.size());
  core::Ranks ranks{1, 1, 1};
  auto axis = std::max<std::size_t>(dimensions, layout.size());
  for (const int count : layout) ranks[--axis] = count;
  if (options.ranks != core::Ranks{} && options.ranks != ranks)
    core::refuse("the communicator has {} ranks, not {}", core::to_string(ranks),
                 core::to_string(options.ranks));
  return ranks;
}

}  // namespace

struct SplitGrid::State {
  State(core::Network& ranks, Stencil own, const core::Overrides& overrides, Size whole,
        const core::GridSettings& settings)
      : network(ranks),
        stencil(std::move(own)),
        job(ranks, stencil.state_->config(), overrides, whole, settings) {}

  core::Network& network;
  Stencil stencil;
  core::GridJob job;
};

SplitGrid::SplitGrid(core::Network& network, const Stencil& stencil, Size whole,
                     const std::vector<int>& layout, const GridOptions& options) {
  auto& own = *stencil.state_;
  const auto& library = *own.library();
  core::Overrides overrides;
  core::Ranks ranks{};
  core::together(network, [&] {
    const auto& model = own.model(options.channels);
    if (options.channels != 0) overrides.channels = model.channels;
    if (options.steps != 0) overrides.steps = core::checked_steps(model, options.steps);
    ranks = ranks_from(layout, options, model.dimensions);
  });
  const core::GridSettings settings{
      library.database, library.kernels, library.cache,
      own.settings(),   ranks,           options.steps_between_exchanges};
  state_ = std::make_unique<State>(network, stencil, overrides, whole, settings);
}

SplitGrid::~SplitGrid() = default;

std::array<int, 3> SplitGrid::ranks() const { return state_->job.split().ranks(); }
Size SplitGrid::size() const { return core::size_of(state_->job.own_cells()); }
int SplitGrid::steps_between_exchanges() const { return state_->job.steps_between_exchanges(); }

std::array<std::int64_t, 3> SplitGrid::first() const {
  const auto [x, y, z] = state_->job.own_cells();
  return {x.first, y.first, z.first};
}

void SplitGrid::run(Views inputs, Views outputs, void* stream, const LaunchOptions& options,
                    const LaunchExtras& extras) {
  state_->job.run(core::Venue::gpu, inputs, outputs, static_cast<CUstream>(stream), options,
                  extras);
}

void SplitGrid::run_on_host(Views inputs, Views outputs, const LaunchOptions& options,
                            const LaunchExtras& extras, bool may_use_gpu) {
  const auto venue =
      may_use_gpu && core::has_gpu() ? core::Venue::gpu_from_host : core::Venue::reference;
  state_->job.run(venue, inputs, outputs, nullptr, options, extras);
}

void SplitGrid::tune(const TuneOptions& options) {
  auto& own = *state_->stencil.state_;
  core::StopFlag stop = false;
  core::TuneOptions tuning;
  core::SessionOptions session{own.worker(), 0, &stop};
  core::together(state_->network, [&] {
    tuning = own.with_options({}, options, stop);
    session.device = options.device ? *options.device : core::current_device().value_or(0);
  });
  state_->job.tune_parts(session, tuning);
  state_->job.tune_exchanges(session.device);
  ++own.library()->generation;
}

void on_all_ranks(core::Network& network, const std::function<void()>& work) {
  core::together(network, work);
}

}  // namespace stenciltune
