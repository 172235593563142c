#include "tuning/fleet.hpp"

#include <array>
#include <atomic>

#include "support/fake_gpu.hpp"
#include "support/support.hpp"

namespace stenciltune::core {
namespace {

using testing::ElementsAre;

TEST(Fleet, ShardsCoverEachJobOnceInAnyOrder) {
  const auto share = [](const char* shard, const std::vector<int>& jobs) {
    return share_of(parse_shard(shard), jobs, std::identity());
  };
  EXPECT_THAT(share("1/3", {4, 3, 2, 1}), ElementsAre(1, 4));
  EXPECT_THAT(share("2/3", {2, 4, 1, 3}), ElementsAre(2));
  EXPECT_THAT(share("3/3", {1, 2, 3, 4}), ElementsAre(3));
  EXPECT_THAT(share("3/3", {1}), ElementsAre());
  for (const char* bad : {"0/3", "4/3", "1", "1/0", "a/b", "1/2/3"})
    EXPECT_THAT(error_of([&] { parse_shard(bad); }), HasSubstr("from 1 to N"));
}

TEST(Fleet, EachModelDoesEveryJobOnce) {
  std::array<std::array<std::atomic<int>, 50>, 2> done{};
  share_among_gpus({"A", "B", "A"}, 50, [&](std::size_t gpu, std::size_t job) {
    return ++done.at(gpu % 2).at(job) > 0;
  });
  for (const auto& model : done) {
    for (const auto& count : model) EXPECT_EQ(count, 1);
  }
}

TEST(Fleet, ShardsOnSeveralGpusMergeToOneMachinesWinners) {
  const FakeGpu gpu;
  const TemporaryFolder folder;
  const auto tune = [&](const char* database, const char* shard, const char* device) {
    return run_cli({"tune", "erode3", "laplacian", "--size", "640x480", "--size", "640x960",
                    "--budget", "1", "--shard", shard, "--device", device, "--db",
                    folder.path() / database})
        .status;
  };
  const auto list = [&](const char* database) {
    return run_cli({"db", "list", "--db", folder.path() / database}).output;
  };
  EXPECT_EQ(tune("a", "1/2", "1,1"), 2);
  ASSERT_EQ(tune("a", "1/2", "0,1"), 0);
  EXPECT_EQ(gpu.count("open"), 2);
  ASSERT_EQ(tune("b", "2/2", "0,1"), 0);
  ASSERT_EQ(tune("whole", "1/1", "0"), 0);
  EXPECT_NE(list("a"), list("whole"));
  run_cli({"db", "merge", folder.path() / "b", "--db", folder.path() / "a"});
  EXPECT_EQ(list("a"), list("whole"));
}

}  // namespace
}  // namespace stenciltune::core
