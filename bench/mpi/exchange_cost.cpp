// What exchanging halos costs one rank, beside the ordinary launch.
//
//   bench_exchange_cost CONFIG SIZE BUDGET AXES...
//
// Each of AXES, such as z or xyz, gets the border `wrap`. The job is tuned, and then the rank takes
// those halos from itself, by copies on the GPU. Times are the wall clock's, for a step, as the
// median of five runs of all the config's steps.
#include <bit>
#include <nlohmann/json.hpp>
#include <stenciltune/stenciltune.hpp>

#include "cuda/device.hpp"
#include "grid/grid_job.hpp"
#include "mpi/mpi_network.hpp"

namespace stenciltune::core {
namespace {

double median_microseconds(const std::function<void()>& work) {
  work();
  std::vector<double> times;
  while (times.size() < 5) {
    const auto start = Clock::now();
    work();
    times.push_back(1e6 * seconds_since(start));
  }
  return summarize(times).time_ms;
}

std::string with_wrap(const Config& config, const std::string& axes) {
  auto document = *config.document;
  const auto others = document["Stencil"].value("Border", "replicate");
  auto& borders = document["Stencil"]["Border"] = Json::array();
  for (const char axis : std::string("xyz").substr(0, read_stencil(config).dimensions))
    borders.push_back(axes.find(axis) == std::string::npos ? others : "wrap");
  return to_text(document);
}

/// One step's halo of the first input, on one side.
void time_packing(Machine& machine, const Stencil& stencil, const Size& size, const void* image) {
  const auto shape = stencil.inputs[0].shape();
  for (std::size_t axis = 0; std::cmp_less(axis, stencil.dimensions); ++axis) {
    auto face = extent_of(size);
    face[axis] = std::max<std::int64_t>(1, halos_of(stencil)[axis].depth);
    const auto bytes = stencil.inputs[0].stored_bytes(to_size(face), 1);
    const auto there_and_back = [&](const Machine::Memory& parcel) {
      const auto box = box_copy(shape, face, {dense_place(parcel.get(), shape, face)},
                                {dense_place(image, shape, extent_of(size))});
      return median_microseconds([&] {
        machine.copy(box, Lane::rims);
        machine.copy({box.from, box.to, box.extent, box.channels}, Lane::rims);
        machine.wait(Lane::rims);
      });
    };
    fmt::print(
        "A face of {} bytes across {} is packed and unpacked in {:.0f} us on the GPU, and {:.0f} "
        "us through pinned memory.\n",
        bytes, coordinate_names[axis], there_and_back(machine.allocate(bytes)),
        there_and_back(machine.allocate_on_host(bytes)));
  }
}

void measure(const std::vector<std::string>& given) {
  if (given.size() < 4) refuse("usage: bench_exchange_cost CONFIG SIZE BUDGET AXES...");
  MpiNetwork network(MPI_COMM_SELF);
  use_gpu(0);
  const TemporaryFolder folder;
  const auto database = folder.path() / "results.db";
  const auto size = parse_size(given[1]);
  const auto model = read_stencil(load_config(given[0]));
  const KernelCache cache;
  const Stream stream;
  CUstream lane = stream.get();
  const auto machine = gpu_machine(cache, lane);
  std::vector<Machine::Memory> memory;
  const auto views_of = [&](const std::vector<ImageSpec>& images) {
    std::vector<View> views;
    for (const auto& image : images) {
      const auto& block =
          memory.emplace_back(machine->allocate(image.stored_bytes(size, model.steps)));
      views.emplace_back(block.get(), static_cast<Type>(image.type),
                         image.stored_size(size, model.steps));
    }
    return views;
  };
  const auto inputs = views_of(model.inputs), outputs = views_of(model.outputs);
  time_packing(*machine, model, size, inputs[0].data);

  fmt::print(
      "| Wraps | Ordinary | Steps between exchanges | Exchanging | Ratio | With no exchange "
      "|\n|---|--:|--:|--:|--:|--:|\n");
  for (const auto& axes : std::span(given).subspan(3)) {
    const auto text = with_wrap(load_config(given[0]), axes);
    const auto config = parse_config(text, given[0]);
    GridJob alone(network, config, {}, size, {.database = database, .exchanges_alone = true});
    GridJob whole(network, config, {}, size, {.database = database});
    alone.tune_parts(
        {worker_command(
            std::filesystem::read_symlink("/proc/self/exe").replace_filename("stenciltune"))},
        {parse_budget(given[2])});
    alone.tune_exchanges(0);
    const auto stencil = Library({database}).stencil(text);
    const DeviceMemory scratch(stencil.scratch_bytes(size));
    const LaunchOptions options{
        {}, 0, std::bit_cast<void*>(scratch.address()), scratch.size(), true};
    const double ordinary =
        median_microseconds([&] { stencil.launch(inputs, outputs, lane, options); });
    const auto time_of = [&](GridJob& job) {
      return median_microseconds([&] { job.run(Venue::gpu, inputs, outputs, lane, {}, {}); });
    };
    const double exchanging = time_of(alone);
    fmt::print("| {} | {:.0f} | {} | {:.0f} | {:.3f} | {:.3f} |\n", axes, ordinary / model.steps,
               alone.steps_between_exchanges(), exchanging / model.steps, exchanging / ordinary,
               time_of(whole) / ordinary);
    std::fflush(stdout);
  }
}

}  // namespace
}  // namespace stenciltune::core

int main(int count, char** words) try {
  MPI_Init(&count, &words);
  stenciltune::core::measure({words + 1, words + count});
  MPI_Finalize();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
