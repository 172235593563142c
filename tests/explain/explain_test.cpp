#include <nlohmann/json.hpp>

#include "base/process.hpp"
#include "base/text.hpp"
#include "explain/counters.hpp"
#include "support/fake_gpu.hpp"
#include "support/support.hpp"

namespace stenciltune::core {
namespace {

using testing::ContainsRegex;
using testing::Not;

const std::string bytewise = " --set tile_size_x=8 --set load_bytes=1 --set store_bytes=1";

/// Runs `explain` with a database of its own.
class Explainer {
 public:
  Outcome run(const std::string& words, const std::string& command = "explain") const {
    auto line = split(command + " " + words, ' ');
    line.insert(line.begin(), built_program("stenciltune"));
    line.insert(line.begin(), variables.begin(), variables.end());
    line.insert(line.begin(), {"env", "STENCILTUNE_DB=" + (folder.path() / "results.db").string()});
    const auto result = run_command(line, Deadline(300));
    return {result.status.value_or(-1), result.output};
  }

  Json json(const std::string& words) const {
    const auto outcome = run(words + " --json");
    EXPECT_EQ(outcome.status, 0) << outcome.output;
    return Json::parse(outcome.output);
  }

  /// Puts a shell script first on the PATH.
  void install_ncu(const std::string& script) {
    write_file(folder.path() / "ncu", "#!/bin/sh\n" + script);
    std::filesystem::permissions(folder.path() / "ncu", std::filesystem::perms::owner_all);
    variables.push_back(fmt::format("PATH={}:{}", folder.path().string(),
                                    environment_variable("PATH").value_or("")));
  }

  TemporaryFolder folder;
  std::vector<std::string> variables;
};

class Explain : public testing::Test, public Explainer {};

TEST_F(Explain, ComputesFiguresAndARemedyWithNoGpu) {
  const auto result = json("gaussian3 --size 4096x4096 --device cpu" + bytewise +
                           " --vs store_bytes=8 load_bytes=8");
  EXPECT_EQ(result["l1_to_l2_bytes"], 8 * 4096 * 4096);
  EXPECT_EQ(result["store_used_share"], 0.125);
  EXPECT_EQ(result["basis"]["l1_to_l2_bytes"], "computed");
  EXPECT_GT(result["registers"], 0);
  EXPECT_EQ(result["limit"], "partial-stores");
  EXPECT_EQ(result["remedy"], Json({{"store_bytes", 8}}));
  EXPECT_EQ(result["vs"]["configuration"]["load_bytes"], 8);
  EXPECT_EQ(result["vs"]["l1_to_l2_bytes"], 4096 * 4096);
  EXPECT_TRUE(result["vs"]["time_ms"].is_null());
}

TEST_F(Explain, NamesABlockSmallerThanAWarp) {
  const auto result =
      json("gaussian3 --size 8192x8192 --device cpu --set block_size_x=1 --set block_size_y=1");
  EXPECT_EQ(result["remedy"], Json({{"block_size_x", 32}}));
}

TEST_F(Explain, DoesNotBlameTheSharedTileOfAWideFilter) {
  EXPECT_THAT(
      run("conv7 --size 1920x1080 --device cpu --set use_shmem=1").output,
      testing::AllOf(HasSubstr("The likely limit"), testing::Not(HasSubstr("Try use_shmem=0"))));
}

TEST_F(Explain, GivesTheOtherFiguresOfAKernelThatSearchesItsData) {
  const auto config = folder.path() / "median.json";
  write_file(config,
             to_text(*filter_config("uint8", "uint8", "median(window(src, 15, 15))").document));
  const auto result = json(config.string() + " --size 32x2 --device cpu --vs block_size_x=32");
  EXPECT_GT(result["registers"], 0);
  EXPECT_THAT(result["notes"].dump(), HasSubstr("depend on its data"));
}

TEST_F(Explain, KeepsTheSettingsThatAChangeAllowsAndNamesTheRest) {
  const std::string words =
      "median3 --size 512x512 --gpu A100-PCIE-40GB --set use_registers=0 --set block_size_x=16 "
      "--vs share_partials=1";
  EXPECT_EQ(json(words)["vs"]["configuration"]["block_size_x"], 16);
  EXPECT_THAT(run(words).output,
              testing::AllOf(HasSubstr("use_registers=1"), HasSubstr("(similar-gpu)")));
}

TEST_F(Explain, CountsAllStepsAndSuggestsFusingThem) {
  const auto result = json(
      "jacobi --size 4096x4096 --steps 1000000 --device cpu --set tile_size_x=4 --set "
      "load_bytes=16 "
      "--set store_bytes=16 --vs fused_steps=4");
  EXPECT_NEAR(result["l1_to_l2_bytes"].get<double>() / (4e6 * 4096 * 4096), 1, 0.05);
  EXPECT_NEAR(result["vs"]["l1_to_l2_bytes"].get<double>() / (1e6 * 4096 * 4096), 1, 0.1);
  EXPECT_EQ(result["remedy"], Json({{"fused_steps", 4}}));
}

TEST_F(Explain, MarksEachFigureAndTimesAgainstTheFloor) {
  const FakeGpu gpu;
  const auto outcome = run("gaussian3 --size 4096x4096 --set block_size_x=64" + bytewise +
                           " --vs block_size_x=128 block_size_y=2");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.output, ContainsRegex("L1-to-L2 writes +computed +134 MB +134 MB"));
  EXPECT_THAT(outcome.output, ContainsRegex("time over the floor +measured +1.44 +1.11"));
  EXPECT_THAT(outcome.output, HasSubstr("The likely limit is partly filled stores"));
  EXPECT_THAT(outcome.output, HasSubstr("vs: It takes 1.11x the floor, which is one copy"));
}

TEST_F(Explain, GivesNoTimeForAWrongKernel) {
  const FakeGpu gpu({.fates = "64x8=wrong"});
  const auto outcome = run("gaussian3 --size 512x512 --json --set block_size_x=64" + bytewise);
  const auto result = Json::parse(outcome.output);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(result["limit"], "failure");
  EXPECT_TRUE(result["time_ms"].is_null());
}

TEST_F(Explain, TakesTheWinnerAndItsRecordedTimeWhereNothingCanRun) {
  const FakeGpu gpu;
  const auto tuned = run("erode3 --size 640x480 --budget 3 --json", "tune").output;
  const auto best = Json::parse(tuned.substr(tuned.find('{')))["results"][0]["best"];
  const int timings = gpu.count("time");
  const auto result = json("erode3 --size 640x480 --device cpu");
  EXPECT_EQ(gpu.count("time"), timings);
  EXPECT_EQ(result["configuration"], best["configuration"]);
  EXPECT_EQ(result["time_ms"], best["time_ms"]);
  EXPECT_EQ(result["basis"]["time_ms"], "measured");
  EXPECT_EQ(result["vs"]["configuration"]["use_registers"], 0);
}

TEST_F(Explain, SweepsOneParameterAndSaysWhatItLeftOut) {
  const FakeGpu gpu;
  const auto result = json("gaussian3 --size 1024x64" + bytewise + " --sweep store_bytes=2,3,16");
  const auto& rows = result["sweep"]["results"];
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0]["l1_to_l2_bytes"], 4 * 1024 * 64);
  EXPECT_EQ(rows[1]["l1_to_l2_bytes"], 1024 * 64);
  EXPECT_EQ(rows[1]["configuration"]["load_bytes"], 1);
  EXPECT_THAT(result["notes"].dump(), HasSubstr("Left out store_bytes=3"));
  EXPECT_THAT(result["notes"].dump(), HasSubstr("'store_bytes=16' has store_bytes=8"));
}

TEST_F(Explain, RefusesBadInput) {
  for (const auto& [words, message] : std::vector<std::pair<std::string, std::string>>{
           {"--set tile_sise_x=2", "did you mean 'tile_size_x'"},
           {"--vs store_bytes", "expected PARAM=VALUE"},
           {"--sweep use_shem", "did you mean 'use_shmem'"},
           {"--sweep load_bytes=3", "no value of load_bytes can run"},
           {"--sweep use_shmem --vs use_shmem=1", "not both"},
           {"--set block_size_x=1024 --set block_size_y=2", "at most 1024 threads"}}) {
    const auto outcome = run("gaussian3 --device cpu " + words);
    EXPECT_EQ(outcome.status, 2) << words;
    EXPECT_THAT(outcome.output, HasSubstr(message));
  }
}

TEST_F(Explain, SaysWhenNcuOrTheHostCompilerIsMissing) {
  const FakeGpu gpu;
  variables = {"PATH=" + folder.path().string(), "CUDA_HOME=" + folder.path().string(), "CXX="};
  const auto outcome = run("gaussian3 --counters");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.output, HasSubstr("No counters: Nsight Compute (ncu) is not on the PATH"));
  EXPECT_THAT(outcome.output, HasSubstr("No computed access figures: cannot start c++"));
  EXPECT_THAT(outcome.output, Not(HasSubstr("L1-to-L2")));
}

TEST_F(Explain, PutsCountersBesideComputedFigures) {
  const FakeGpu gpu;
  install_ncu(R"(case "$*" in *"--clock-control none"*) ;; *) exit 1 ;; esac
while [ "$1" != --metrics ]; do shift; done
echo '"ID","Kernel Name","Metric Name","Metric Unit","Metric Value"'
for id in 0 1; do
  for name in $(echo "$2" | tr , ' '); do
    case $name in *l1tex2xbar*) value=$id,234,000 ;; dram*) value=n/a ;;
      *inst_executed*) value=${id}00 ;; *) value=50 ;; esac
    echo "\"$id\",\"f(int, int)\",\"$name\",\"\",\"$value\""
  done
done)");
  const auto result = json("gaussian3 --size 1024x64 --counters" + bytewise);
  EXPECT_EQ(result["l1_to_l2_bytes"], 8 * 1024 * 64);
  EXPECT_EQ(result["counters"]["l1_to_l2_bytes"], 234'000);
  EXPECT_EQ(result["vs"]["counters"]["l1_to_l2_bytes"], 1'234'000);
  EXPECT_THAT(result["notes"].dump(), HasSubstr("L1 merged some stores"));
  EXPECT_TRUE(result["counters"]["load_used_share"].is_null()) << "its loads are asynchronous";
  EXPECT_EQ(result["vs"]["counters"]["load_used_share"], 1.0 / 32);
  EXPECT_EQ(result["counters"]["occupancy"], 0.5);
  EXPECT_TRUE(result["counters"]["dram_bytes"].is_null());
}

TEST_F(Explain, BlamesBandwidthInAUsersKernelOnlyIfDramIsBusy) {
  const FakeGpu gpu;
  for (const auto& [busy, limit] : {std::pair(23, "latency"), std::pair(90, "dram")}) {
    install_ncu(fmt::format(R"(while [ "$1" != --metrics ]; do shift; done
echo '"ID","Metric Name","Metric Value"'
for id in 0 1; do
  for name in $(echo "$2" | tr , ' '); do
    case $name in *dram_throughput*) value={} ;; dram*) value=1000000 ;; *) value=0 ;; esac
    echo "\"$id\",\"$name\",\"$value\""
  done
done)",
                            busy));
    const auto result =
        json((source_folder() / "examples/kernels/heat.json").string() + " --counters");
    EXPECT_EQ(result["limit"], limit);
    EXPECT_EQ(result["basis"]["l1_to_l2_bytes"], "measured");
  }
}

TEST(Counters, NameWhyThereAreNone) {
  const auto cause = [](const char* output) {
    return error_of([&] { parse_counters(output, {1}); });
  };
  EXPECT_THAT(cause("==PROF== Connected\n==ERROR== ERR_NVGPUCTRPERM - no permission\n"),
              HasSubstr("may not read the GPU's counters"));
  EXPECT_EQ(cause("==ERROR== LibraryNotLoaded\n"), "ncu failed: LibraryNotLoaded");
  EXPECT_THAT(cause("\"ID\",\"Metric Name\",\"Metric Value\"\n\"0\",\"other\",\"1\"\n"),
              HasSubstr("ncu gave no value for l1tex__"));
}

class GpuExplain : public GpuTest, public Explainer {};

TEST_F(GpuExplain, ComputedStoresAgreeWithTheCounters) {
  for (const std::string job :
       {"heat3d --size 256x256x256", "conv3 --size 4096x4096", "jacobi --size 4096x4096"}) {
    const auto result = json(job + " --counters");
    if (result["counters"].is_null()) GTEST_SKIP() << result["notes"];
    for (const auto& one : {result, result["vs"]}) {
      for (const auto* key : {"store_sectors_per_request", "l1_to_l2_bytes"})
        EXPECT_NEAR(one[key].get<double>() / one["counters"][key].get<double>(), 1, 0.05) << job;
    }
  }
}

}  // namespace
}  // namespace stenciltune::core
