#include "explain/traffic.hpp"

#include "explain/occupancy.hpp"
#include "explain/subject.hpp"
#include "stencil/stencil_problem.hpp"
#include "support/support.hpp"

namespace stenciltune::core {
namespace {

enum class Kind { load, store, shared_load };

WarpRequest strided(Kind kind, int bytes, int stride, int start = 0) {
  WarpRequest request{bytes, kind == Kind::shared_load, kind == Kind::store};
  for (int lane = 0; lane < WarpRequest::lane_count; ++lane)
    request.addresses[lane] = start + lane * stride;
  return request;
}

Traffic traffic_of(const std::vector<WarpRequest>& requests) { return traffic_of_block(requests); }

Traffic traced(const Config& config, const Size& size, const Policy& policy) {
  const StencilProblem problem(config);
  return trace_traffic(problem.program(to_configuration(policy), problem.job(size)), nullptr);
}

TEST(Traffic, CountsTheSectorsAndBytesOfARequest) {
  const auto traffic = traffic_of({strided(Kind::load, 4, 4, 4), strided(Kind::store, 1, 8)});
  EXPECT_EQ(traffic.loads.sectors, 5);
  EXPECT_DOUBLE_EQ(traffic.loads.used_share(), 0.8);
  EXPECT_EQ(traffic.stores.sectors, 8);
  EXPECT_DOUBLE_EQ(traffic.stores.used_share(), 0.125);
}

TEST(Traffic, CountsABroadcastOnceAndIdleLanesNever) {
  auto half = strided(Kind::store, 4, 4);
  std::fill(half.addresses.begin() + 16, half.addresses.end(), WarpRequest::idle);
  const auto traffic = traffic_of({strided(Kind::load, 4, 0), half});
  EXPECT_EQ(traffic.loads.used_bytes, 4);
  EXPECT_EQ(traffic.stores.sectors, 2);
}

TEST(Traffic, L1MergesLoadsButNotStores) {
  std::vector<WarpRequest> requests;
  for (const int start : {0, 1, 2, 3}) {
    requests.push_back(strided(Kind::load, 1, 4, start));
    requests.push_back(strided(Kind::store, 1, 4, start));
  }
  const auto traffic = traffic_of(requests);
  EXPECT_EQ(traffic.l2_to_l1_bytes, 128);
  EXPECT_EQ(traffic.l1_to_l2_bytes, 512);
  EXPECT_DOUBLE_EQ(traffic.l1_hit_share(), 0.75);
}

TEST(Traffic, FindsBankConflicts) {
  struct Case {
    int bytes, stride, passes, conflicts;
  };
  for (const auto& c : {Case{4, 4, 1, 0}, Case{4, 0, 1, 0}, Case{1, 1, 1, 0}, Case{4, 8, 2, 1},
                        Case{4, 128, 32, 31}, Case{4, 132, 1, 0}, Case{8, 8, 2, 0},
                        Case{16, 16, 4, 0}, Case{16, 32, 8, 4}}) {
    const auto traffic = traffic_of({strided(Kind::shared_load, c.bytes, c.stride)});
    EXPECT_EQ(traffic.shared_passes, c.passes) << c.bytes << " bytes, " << c.stride << " apart";
    EXPECT_EQ(traffic.bank_conflicts, c.conflicts) << c.bytes << " bytes, " << c.stride << " apart";
  }
}

/// Nsight Compute's counters for hand-written 3x3 Gaussians at 4096x4096 on an H100.
TEST(Tracing, AgreesWithAnH100OnSevenKernels) {
  struct Kernel {
    int block_x, block_y, tile_x, tile_y, bytes;
    double sectors_a_store, l1_to_l2_mb;
  };
  const StencilProblem problem(load_config("gaussian3"));
  const Subject subject{problem, problem.job({4096, 4096, 1}), assumed_gpu()};
  // What the user spells out must hold over any winner.
  const auto winner =
      to_configuration({.tile_size_x = 8, .tile_stride_x = 1, .tile_size_y = 4, .use_shmem = 1});
  for (const auto& k : {Kernel{16, 16, 1, 1, 1, 2, 33.5}, Kernel{32, 8, 1, 1, 1, 1, 16.8},
                        Kernel{32, 8, 2, 1, 1, 2, 33.5}, Kernel{32, 8, 4, 1, 1, 4, 67.1},
                        Kernel{32, 8, 8, 1, 1, 8, 134.1}, Kernel{32, 8, 12, 1, 1, 11.6, 201.2},
                        Kernel{32, 8, 16, 2, 16, 16, 16.8}}) {
    const auto configuration = subject.with_user_settings(winner, {{"block_size_x", k.block_x},
                                                                   {"block_size_y", k.block_y},
                                                                   {"tile_size_x", k.tile_x},
                                                                   {"tile_size_y", k.tile_y},
                                                                   {"load_bytes", k.bytes},
                                                                   {"store_bytes", k.bytes}});
    SCOPED_TRACE(to_string(configuration));
    const auto traffic = trace_traffic(problem.program(configuration, subject.job), nullptr);
    EXPECT_NEAR(traffic.stores.sectors_a_request() / k.sectors_a_store, 1, 0.05);
    EXPECT_NEAR(traffic.l1_to_l2_bytes / 1e6 / k.l1_to_l2_mb, 1, 0.05);
  }
}

TEST(Tracing, SeesEachOutputByteStoredOnceInEveryTemplate) {
  const Policy wide{.tile_size_x = 4, .load_bytes = 16, .store_bytes = 16};
  auto realigned = wide, shared = wide, fused = wide;
  realigned.realign = shared.use_shmem = 1;
  fused.fused_steps = 2;
  for (const auto& policy : {Policy{.use_registers = 0}, realigned, shared, fused}) {
    const Size size{policy.realign != 0 ? 301 : 300, 37, 1};
    const auto traffic = traced(load_config("jacobi"), size, policy);
    EXPECT_EQ(traffic.stores.used_bytes, 4 * cell_count(size))
        << to_string(to_configuration(policy));
    EXPECT_EQ(traffic.shared_passes > 0, policy.use_shmem == 1);
  }
}

TEST(Tracing, FollowsBothStagesOfASeparableStencil) {
  const Size size{300, 37, 1};
  const auto traffic = traced(load_config("separable31"), size, {.use_shmem = 1, .two_stages = 1});
  EXPECT_EQ(traffic.stores.used_bytes, 4 * cell_count(size));
  EXPECT_GT(traffic.shared_passes, 0);
}

TEST(Tracing, WeighsASampleOfAGridThatIsLaunchedInParts) {
  const Size size{100'000, 1'000'003, 1};
  const auto traffic = traced(filter_config("uint8", "uint8", "src(0, 0)"), size, {});
  EXPECT_EQ(traffic.stores.used_bytes, cell_count(size));
  EXPECT_EQ(traffic.loads.requests, cell_count(size) / 32);
}

TEST(Tracing, DropsLoadsThatNothingUses) {
  const auto star = filter_config("float", "float", "src(0,-1) + src(-1,0) + src(1,0) + src(0,1)");
  const Size size{8192, 8192, 1};
  const auto traffic = traced(star, size, {});
  EXPECT_NEAR(traffic.loads.used_bytes / 4 / static_cast<double>(cell_count(size)), 4, 0.1);
}

TEST(Occupancy, NamesWhatBoundsIt) {
  using Bound = Occupancy::Bound;
  const auto on = [](const char* gpu, int threads, int registers, int shared_bytes) {
    const auto occupancy = occupancy_of(gpu_model(gpu), threads, {registers, 0, shared_bytes});
    return std::tuple(occupancy.blocks, occupancy.share, occupancy.bound);
  };
  EXPECT_EQ(on("H100", 256, 32, 0), std::tuple(8, 1.0, Bound::threads));
  EXPECT_EQ(on("H100", 256, 33, 0), std::tuple(6, 0.75, Bound::registers));
  EXPECT_EQ(on("H100", 32, 16, 0), std::tuple(32, 0.5, Bound::block_count));
  EXPECT_EQ(on("H100", 128, 32, 57 << 10), std::tuple(3, 0.1875, Bound::shared_memory));
  EXPECT_EQ(on("H100", 1024, 128, 0), std::tuple(0, 0.0, Bound::registers));
  EXPECT_EQ(on("T4", 256, 64, 0), std::tuple(4, 1.0, Bound::threads));
}

}  // namespace
}  // namespace stenciltune::core
