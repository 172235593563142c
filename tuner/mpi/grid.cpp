// The C++ and the C interface.
#include <stenciltune/mpi.h>

#include <algorithm>
#include <stenciltune/mpi.hpp>

#include "api/c_support.hpp"
#include "api/split_grid.hpp"
#include "mpi/mpi_network.hpp"

using namespace stenciltune;
using namespace stenciltune::for_c;

struct mpi::Grid::State {
  State(const Stencil& stencil, Size whole, MPI_Comm communicator, const GridOptions& options)
      : network(communicator), grid(network, stencil, whole, network.layout(), options) {}

  core::MpiNetwork network;
  SplitGrid grid;
};

mpi::Grid::Grid(const Stencil& stencil, Size whole, MPI_Comm communicator,
                const GridOptions& options)
    : state_(std::make_unique<State>(stencil, whole, communicator, options)) {}
mpi::Grid::~Grid() = default;
mpi::Grid::Grid(Grid&&) noexcept = default;
mpi::Grid& mpi::Grid::operator=(Grid&&) noexcept = default;

std::array<int, 3> mpi::Grid::ranks() const { return state_->grid.ranks(); }
std::array<std::int64_t, 3> mpi::Grid::first() const { return state_->grid.first(); }
Size mpi::Grid::size() const { return state_->grid.size(); }
int mpi::Grid::steps_between_exchanges() const { return state_->grid.steps_between_exchanges(); }
void mpi::Grid::tune(const TuneOptions& options) { state_->grid.tune(options); }

void mpi::Grid::run(Views inputs, Views outputs, void* stream, const LaunchOptions& options,
                    const LaunchExtras& extras) {
  state_->grid.run(inputs, outputs, stream, options, extras);
}

/// C's arguments are read `on_all_ranks`, since one rank's may be wrong.
struct stenciltune_mpi_grid {
  explicit stenciltune_mpi_grid(MPI_Comm communicator) : network(communicator) {}

  core::MpiNetwork network;
  Description description;
  std::unique_ptr<SplitGrid> grid;
};

stenciltune_status stenciltune_mpi_open(const stenciltune_stencil* stencil, stenciltune_size whole,
                                        MPI_Comm communicator,
                                        const stenciltune_mpi_options* options,
                                        stenciltune_mpi_grid** grid) {
  return guarded([&] {
    if (grid != nullptr) *grid = nullptr;
    auto own = std::make_unique<stenciltune_mpi_grid>(communicator);
    on_all_ranks(own->network, [&] {
      required(grid, "grid");
      if (options != nullptr) check_struct_size(*options, "options");
      own->description = stencil_of(stencil).description();
    });
    const auto given = or_default(options);
    own->grid = std::make_unique<SplitGrid>(
        own->network, stencil_of(stencil), to_size(whole), own->network.layout(),
        GridOptions{.ranks = std::to_array(given.ranks),
                    .steps_between_exchanges = given.steps_between_exchanges,
                    .channels = given.channels,
                    .steps = given.steps});
    required(grid, "grid") = own.release();
  });
}

void stenciltune_mpi_close(stenciltune_mpi_grid* grid) { delete grid; }

stenciltune_status stenciltune_mpi_part(const stenciltune_mpi_grid* grid, int64_t first[3],
                                        stenciltune_size* size) {
  return guarded([&] {
    const auto& own = *required(grid, "grid").grid;
    std::ranges::copy(own.first(), &required(first, "first"));
    required(size, "size") = {own.size().width, own.size().height, own.size().depth};
  });
}

stenciltune_status stenciltune_mpi_run(stenciltune_mpi_grid* grid, const stenciltune_view* inputs,
                                       size_t input_count, const stenciltune_view* outputs,
                                       size_t output_count, void* stream,
                                       const stenciltune_launch_options* options,
                                       const stenciltune_launch_extras* extras) {
  return guarded([&] {
    std::vector<View> sources, results;
    LaunchOptions launch;
    LaunchExtras more;
    on_all_ranks(required(grid, "grid").network, [&] {
      sources = to_views(items(inputs, input_count, "inputs"));
      results = to_views(items(outputs, output_count, "outputs"));
      launch = to_options(options);
      more = to_extras(extras, grid->description);
    });
    grid->grid->run(sources, results, stream, launch, more);
  });
}

stenciltune_status stenciltune_mpi_tune(stenciltune_mpi_grid* grid,
                                        const stenciltune_tune_options* options) {
  return guarded([&] { required(grid, "grid").grid->tune(to_options(options)); });
}
