#include "python/grid.hpp"

#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <bit>

#include "api/split_grid.hpp"
#include "python/launch.hpp"

namespace stenciltune::python {
namespace {

namespace nb = nanobind;

/// It calls an object of the package's, so the module links no MPI and serves any that mpi4py has.
class PythonNetwork : public core::Network {
 public:
  explicit PythonNetwork(nb::object ranks)
      : ranks_(std::move(ranks)),
        rank_(nb::cast<int>(ranks_.attr("rank"))),
        size_(nb::cast<int>(ranks_.attr("size"))),
        reaches_gpu_(nb::cast<bool>(ranks_.attr("reaches_gpu"))) {}

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  bool reaches_gpu() const override { return reaches_gpu_; }

  void exchange(const std::vector<Message>& sent, const std::vector<Message>& received) override {
    const nb::gil_scoped_acquire held;
    const auto listed = [](const std::vector<Message>& messages) {
      nb::list all;
      for (const auto& [rank, data, bytes] : messages)
        all.append(nb::make_tuple(rank, std::bit_cast<std::uintptr_t>(data), bytes));
      return all;
    };
    ranks_.attr("exchange")(listed(sent), listed(received));
  }

  std::vector<std::string> gather(const std::string& bytes) override {
    const nb::gil_scoped_acquire held;
    std::vector<std::string> all;
    for (const auto& each : ranks_.attr("gather")(nb::bytes(bytes.data(), bytes.size()))) {
      const auto own = nb::cast<nb::bytes>(each);
      all.emplace_back(own.c_str(), own.size());
    }
    return all;
  }

 private:
  nb::object ranks_;
  int rank_;
  int size_;
  bool reaches_gpu_;
};

void run_on_ranks(SplitGrid& grid, const PlannedLaunch& launch,
                  const std::vector<std::uintptr_t>& addresses, std::uintptr_t stream,
                  Numbers numbers, std::optional<bool> may_use_gpu) {
  const PlacedViews placed(launch, addresses);
  const LaunchOptions options{std::move(numbers), launch.steps};
  if (may_use_gpu)
    return grid.run_on_host(placed.inputs(), placed.outputs(), options, launch.extras,
                            *may_use_gpu);
  grid.run(placed.inputs(), placed.outputs(), std::bit_cast<void*>(stream), options, launch.extras);
}

}  // namespace

void bind_grid(nb::module_& module) {
  using Extents = std::array<std::int64_t, 3>;
  using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
  nb::class_<PythonNetwork>(module, "Network")
      .def(nb::init<nb::object>())
      .def("agree", [](PythonNetwork& network, const std::string& fault) {
        on_all_ranks(network, [&] {
          if (!fault.empty()) throw Error(ErrorKind::bad_input, fault);
        });
      });
  nb::class_<SplitGrid>(module, "Grid")
      .def(
          "__init__",
          [](SplitGrid* self, PythonNetwork& network, const Stencil& stencil, const Extents& size,
             const std::vector<int>& layout, const std::array<int, 3>& ranks, int between,
             int channels, int steps) {
            new (self) SplitGrid(network, stencil, {size[0], size[1], size[2]}, layout,
                                 {.ranks = ranks,
                                  .steps_between_exchanges = between,
                                  .channels = channels,
                                  .steps = steps});
          },
          nb::keep_alive<1, 2>())
      .def("ranks", &SplitGrid::ranks)
      .def("first", &SplitGrid::first)
      .def("size",
           [](const SplitGrid& grid) {
             return Extents{grid.size().width, grid.size().height, grid.size().depth};
           })
      .def("steps_between_exchanges", &SplitGrid::steps_between_exchanges)
      .def("run", run_on_ranks, WithoutGil())
      .def(
          "tune",
          [](SplitGrid& grid, const std::string& budget, const std::string& strategy,
             std::uint64_t seed, std::optional<int> device) {
            grid.tune({budget, strategy, seed, device});
          },
          WithoutGil());
}

}  // namespace stenciltune::python
