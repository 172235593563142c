// Runs on four ranks. The Gpu suite also runs on the mock driver.
#include <stenciltune/mpi.h>

#include <stenciltune/mpi.hpp>

#include "grid/grid_job.hpp"
#include "mpi/mpi_network.hpp"
#include "support/gpu_images.hpp"
#include "support/random_case.hpp"
#include "support/support.hpp"

namespace stenciltune::core {
namespace {

int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

/// Every rank holds the whole grid, with the reference's results, and works on a region of it.
class WholeGrid {
 public:
  WholeGrid(const Pipeline& pipeline, const Job& job, std::uint64_t seed, bool is_on_gpu)
      : stencil_(pipeline.stencil()),
        job_(job),
        workload_(workload_from_reference(pipeline, stencil_, job, seed)) {
    workload_.buffers.resize(stencil_.inputs.size() + stencil_.outputs.size());
    for (const auto& buffer : workload_.buffers) {
      auto& own = bytes_.emplace_back(buffer.contents);
      if (is_on_gpu) Stream().upload(memory_.emplace_back(own.size()).address(), own);
    }
  }

  void select(const Region& cells) {
    cells_ = cells;
    for (std::size_t slot = 0; slot < bytes_.size(); ++slot) {
      const auto& image = image_named(stencil_, workload_.buffers[slot].name);
      const auto own =
          own_box(slot, memory_.empty() ? bytes_[slot].data()
                                        : std::bit_cast<char*>(memory_[slot].address()))
              .from;
      (slot < stencil_.inputs.size() ? inputs : outputs)
          .emplace_back(std::bit_cast<void*>(own.address), static_cast<Type>(image.type),
                        image.stored_size(size_of(cells), job_.steps), own.row_pitch,
                        own.plane_pitch);
      extras.channel_pitches[image.name] = own.channel_pitch;
    }
  }

  /// Empty if the region and the reductions are right, and all other bytes are as they were.
  std::string fault() {
    for (std::size_t slot = 0; slot < bytes_.size(); ++slot) {
      auto buffer = workload_.buffers[slot];
      if (buffer.role == Role::output && !image_named(stencil_, buffer.name).is_reduction()) {
        auto expected = buffer.contents;
        auto box = own_box(slot, buffer.expected.data());
        box.to = own_box(slot, expected.data()).from;
        copy_on_host(box);
        buffer.expected = expected;
      }
      if (!memory_.empty())
        bytes_[slot] = Stream().download(memory_[slot].address(), bytes_[slot].size());
      if (const auto verdict = compare_on_host(workload_, buffer, bytes_[slot]);
          !verdict.is_correct())
        return verdict.reason;
    }
    return {};
  }

  std::vector<View> inputs;
  std::vector<View> outputs;
  LaunchExtras extras;

 private:
  BoxCopy own_box(std::size_t slot, const char* start) const {
    const auto& buffer = workload_.buffers[slot];
    const auto shape = image_named(stencil_, buffer.name).shape();
    const auto whole = host::place_with_pitch(std::bit_cast<std::uint64_t>(start),
                                              static_cast<std::int64_t>(buffer.rows.pitch),
                                              host::stored_extent(shape, extent_of(job_.size)));
    return box_copy(shape, extent_of(size_of(cells_)), {},
                    {whole, {cells_[0].first, cells_[1].first, cells_[2].first}});
  }

  const Stencil& stencil_;
  Job job_;
  Workload workload_;
  Region cells_;
  std::vector<std::string> bytes_;
  std::vector<DeviceMemory> memory_;
};

/// Parts from as thin as their halos to a few times that. Empty if that would be too large.
std::optional<Size> random_size(Dice& dice, const Stencil& stencil, const Ranks& ranks, int steps) {
  const auto halos = halos_of(stencil);
  host::Extent size{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto& halo = halos[axis];
    const auto least =
        ranks[axis] > 1 || halo.wraps() ? std::max(halo.multiple, steps * halo.depth) : 1;
    const int more =
        dice.between(0, axis == 0 ? 40 : (std::cmp_less(axis, stencil.dimensions) ? 11 : 1));
    size[axis] =
        round_up(ranks[axis] * least * dice.between(1, 2) + more, halo.wraps() ? halo.multiple : 1);
  }
  return size[0] * size[1] * size[2] * stencil.node_count() < 8'000'000
             ? std::optional(to_size(size))
             : std::nullopt;
}

/// The case's own configuration reaches the ranks as another size's winner.
void store_as_winner(const RandomCase& tested, const Path& database, const Gpu& gpu) {
  JobRecord record{tested.problem->identity(), gpu.name, tested.jobs.back()};
  record.architecture = gpu.architecture;
  Trial trial{tested.configuration, {}, {1}};
  trial.is_confirmed = true;
  Store(database, Access::write).save(record, {&trial, 1});
}

/// Returns whether it was small enough to run.
bool expect_the_bits_of_one_rank(std::uint64_t seed, Venue venue) {
  const auto tested = random_case(seed);
  const auto& stencil = tested.problem->stencil();
  Dice dice(seed);
  const int count = seed % 10 == 9 ? 1 : 2 + static_cast<int>(seed % 3);
  Ranks ranks{1, 1, 1};
  for (const int factor : count == 4 ? std::vector{2, 2} : std::vector{count})
    ranks[dice.between(0, dice.chance(5) ? 2 : stencil.dimensions - 1)] *= factor;
  const int between = stencil.has_feeds() ? dice.between(1, 4) : 1;
  const int steps = stencil.has_feeds() ? dice.between(1, 2 * between + 2) : 1;
  const auto size = random_size(dice, stencil, ranks, between);
  if (!size) return false;

  MPI_Comm some = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world_rank() < count ? 0 : MPI_UNDEFINED, 0, &some);
  if (some != MPI_COMM_NULL) {
    MpiNetwork network(some);
    MPI_Comm_free(&some);
    const bool is_on_gpu = venue == Venue::gpu;
    const TemporaryFolder folder;
    store_as_winner(tested, folder.path() / "db", is_on_gpu ? describe_gpu(0) : assumed_gpu());
    WholeGrid grid(tested.problem->pipeline(), {*size, steps, dense_alignment(stencil, *size)},
                   seed, is_on_gpu);
    grid.extras.first_step = stencil.first_step;
    const auto error = error_of([&] {
      GridJob job(network, parse_config(tested.config, "random.json"), {}, *size,
                  {.database = folder.path() / "db",
                   .ranks = ranks,
                   .steps_between_exchanges = dice.chance(4) ? 0 : between,
                   .exchanges_alone = count == 1});
      grid.select(job.own_cells());
      job.run(venue, grid.inputs, grid.outputs, nullptr, {.steps = steps}, grid.extras);
      for (const auto& match : job.matches()) EXPECT_EQ(match.fallback_reason, "");
    });
    EXPECT_EQ(error == "no error" ? grid.fault() : error, "")
        << to_string(*size) << " on " << to_string(ranks) << " ranks, rank " << network.rank()
        << ", " << steps << " steps, " << between << " at once, " << tested.description;
  }
  MpiNetwork(MPI_COMM_WORLD).gather("");
  return true;
}

void expect_random_cases_right(int count, Venue venue, std::uint64_t stride = 1) {
  const auto seeds = case_seeds(count);
  const auto ran = std::ranges::count_if(
      seeds, [&](std::uint64_t seed) { return expect_the_bits_of_one_rank(seed * stride, venue); });
  if (world_rank() == 0) fmt::print("{} cases ran\n", ran);
  EXPECT_GE(2 * ran, std::ssize(seeds));
}

TEST(Ranks, RandomProgramsGiveTheBitsOfOneRankByTheReference) {
  expect_random_cases_right(300, Venue::reference);
}
TEST(Ranks, RandomProgramsGiveTheBitsOfOneRankOnTheEmulator) {
  expect_random_cases_right(6, Venue::emulator, 13);
}

const char* const wave = R"json({"Stencil": {
  "Inputs": [{"Name": "u", "Type": "float"}, {"Name": "old", "Type": "float"}, {"Name": "c", "Type": "float"}],
  "Outputs": [{"Name": "next", "Type": "float", "Feeds": "u",
               "Expression": "u(0, 0) - old(0, 0) + c(0, 0) * (u(0, -2) + u(1, 1)) + x / width"},
              {"Name": "now", "Type": "float", "Feeds": "old", "Expression": "u(0, 0)"}],
  "Reductions": [{"Name": "energy", "Op": "sum", "Expression": "u(0, 0) ** 2"}],
  "Border": ["interior", "wrap"], "Steps": 5}})json";
constexpr Size wave_size{21, 31};

TEST(Ranks, AnErrorOnOneIsThrownOnAll) {
  MpiNetwork network(MPI_COMM_WORLD);
  const auto config = parse_config(wave, "wave.json");
  const StencilProblem problem(config);
  const auto error_with = [&](const std::function<void(WholeGrid&)>& spoil) {
    GridJob job(network, config, {}, wave_size, {.database = "absent.db"});
    WholeGrid grid(problem.pipeline(), problem.job(wave_size), 0, false);
    grid.select(job.own_cells());
    if (network.rank() == 2) spoil(grid);
    return error_of(
        [&] { job.run(Venue::emulator, grid.inputs, grid.outputs, nullptr, {}, grid.extras); });
  };
  EXPECT_EQ(error_with([](WholeGrid& grid) { grid.inputs[1].data = nullptr; }),
            "rank 2: the input 'old' is a null pointer");
  EXPECT_THAT(error_with([](WholeGrid& grid) { grid.extras.first_step = 3; }),
              HasSubstr("but rank 2 has 5 step(s) from 3"));
  // This one shows only in the first round.
  EXPECT_THAT(error_with([](WholeGrid&) { setenv("CXX", "false", 1); }),
              testing::StartsWith("rank 2: the emulated kernel failed"));
  unsetenv("CXX");
  EXPECT_THAT(error_of([&] {
                GridJob(network, config, {}, {21, 31 + network.rank() / 3}, {});
              }),
              HasSubstr("the ranks disagree"));
}

class GpuRanks : public GpuTest {
 protected:
  void SetUp() override {
    GpuTest::SetUp();
    if (!IsSkipped()) use_gpu(0);
  }
  static bool is_on_mock() {
    return environment_variable("STENCILTUNE_NVRTC").value_or("").ends_with("libcuda.so.1");
  }

  TemporaryFolder folder_;
  const std::string database_ = folder_.path() / "db";
  const StencilProblem problem_{parse_config(wave, "wave.json")};
};

TEST_F(GpuRanks, RandomProgramsGiveTheBitsOfOneRank) {
  expect_random_cases_right(is_on_mock() ? 4 : 100, Venue::gpu, 19);
}

TEST_F(GpuRanks, AGridFollowsACartesianCommunicatorAndRunsAgain) {
  const std::array extents{4, 1}, periods{0, 0};
  MPI_Comm cartesian = MPI_COMM_NULL;
  MPI_Cart_create(MPI_COMM_WORLD, 2, extents.data(), periods.data(), 0, &cartesian);
  const auto stencil = Library({database_}).stencil(wave);
  mpi::Grid grid(stencil.with_settings({{"fused_steps", 1}}), wave_size, cartesian);
  MPI_Comm_free(&cartesian);
  EXPECT_EQ(grid.ranks(), (Ranks{1, 4, 1}));
  const std::int64_t first = 8L * world_rank(), end = std::min<std::int64_t>(first + 8, 31);
  EXPECT_EQ(grid.first(), (host::Extent{0, first, 0}));
  EXPECT_EQ(grid.size(), (Size{21, end - first}));
  for (const int steps : {5, 5, 2}) {
    WholeGrid whole(problem_.pipeline(), {wave_size, steps, 4}, 0, true);
    whole.select({{{0, 21}, {first, end}, {0, 1}}});
    grid.run(whole.inputs, whole.outputs, Stream().get(), {.steps = steps});
    EXPECT_EQ(whole.fault(), "") << steps;
  }
  EXPECT_THAT(error_of([&] {
                mpi::Grid(stencil, wave_size, MPI_COMM_WORLD,
                          {.ranks = {1, 4, 1}, .steps_between_exchanges = 4});
              }),
              HasSubstr("has 7 cell(s) along y, and is thinner than its halo of 8"));
}

TEST_F(GpuRanks, ServesCWithDeepHalos) {
  const stenciltune_library_options places{database_.c_str(), nullptr, nullptr, 0};
  const stenciltune_mpi_options options{sizeof options, {2, 2, 1}, 2, 0, 0};
  stenciltune_library* library = nullptr;
  stenciltune_stencil* stencil = nullptr;
  stenciltune_mpi_grid* grid = nullptr;
  ASSERT_EQ(stenciltune_library_open(&places, &library), STENCILTUNE_OK);
  ASSERT_EQ(stenciltune_stencil_open(library, wave, &stencil), STENCILTUNE_OK);
  ASSERT_EQ(stenciltune_mpi_open(stencil, {21, 31, 0}, MPI_COMM_WORLD, &options, &grid),
            STENCILTUNE_OK);
  host::Extent first{};
  stenciltune_size size{};
  ASSERT_EQ(stenciltune_mpi_part(grid, first.data(), &size), STENCILTUNE_OK);
  WholeGrid whole(problem_.pipeline(), problem_.job(wave_size), 0, true);
  whole.select({{{first[0], first[0] + size.width}, {first[1], first[1] + size.height}, {0, 1}}});
  std::vector<stenciltune_view> views;
  for (const auto* side : {&whole.inputs, &whole.outputs}) {
    for (const auto& view : *side)
      views.push_back({view.data,
                       static_cast<stenciltune_type>(view.type),
                       {view.size.width, view.size.height, 1},
                       view.row_pitch,
                       0,
                       0});
  }
  EXPECT_EQ(stenciltune_mpi_run(grid, world_rank() == 1 ? nullptr : views.data(), 3, &views[3], 3,
                                nullptr, nullptr, nullptr),
            STENCILTUNE_BAD_INPUT);
  EXPECT_STREQ(stenciltune_last_error(), "rank 1: inputs is NULL");
  EXPECT_EQ(stenciltune_mpi_run(grid, views.data(), 3, &views[3], 3, nullptr, nullptr, nullptr),
            STENCILTUNE_OK)
      << stenciltune_last_error();
  EXPECT_EQ(whole.fault(), "");
  stenciltune_mpi_close(grid);
  stenciltune_stencil_close(stencil);
  stenciltune_library_close(library);
}

}  // namespace
}  // namespace stenciltune::core

int main(int count, char** words) {
  MPI_Init(&count, &words);
  testing::InitGoogleMock(&count, words);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
