#include <SQLiteCpp/Database.h>

#include <csignal>
#include <deque>
#include <thread>

#include "base/text.hpp"
#include "stencil/stencil_problem.hpp"
#include "support/fake_gpu.hpp"
#include "support/flawed_problem.hpp"
#include "support/support.hpp"
#include "tuning/tune.hpp"

namespace stenciltune::core {
namespace {

/// Twelve candidates that differ in their block alone. The fake GPU likes 128x2 best, then 128x1.
constexpr const char* twelve_blocks = R"json({
  "Stencil": {"Inputs": [{"Name": "src", "Type": "uint8"}], "Sizes": ["4096x4096"],
              "Outputs": [{"Name": "dst", "Type": "uint8", "Expression": "src(1, 0)"}]},
  "ConfigurationSpace": {"TuningParameters": [
    {"Name": "use_registers", "Values": [0]}, {"Name": "tile_size_x", "Values": [1]},
    {"Name": "tile_size_y", "Values": [1]}, {"Name": "block_size_y", "Values": [1, 2]},
    {"Name": "block_size_x", "Values": [16, 32, 64, 128, 256, 512]}]}})json";

std::string block_of(const Trial& trial) {
  return to_string(trial.configuration.at("block_size_x")) + "x" +
         to_string(trial.configuration.at("block_size_y"));
}

bool soon(const std::function<bool()>& holds) {
  for (const Deadline deadline(60); !deadline.passed();
       std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
    if (holds()) return true;
  }
  return false;
}

/// Field `index` of /proc/ID/stat, or empty once the process is gone.
std::string process_field(int id, std::size_t index) {
  std::string field;
  error_of(
      [&] { field = split(read_file(fmt::format("/proc/{}/stat", id), 4096), ' ').at(index); });
  return field;
}

bool all_have_ended(const std::vector<int>& ids) {
  return std::all_of(ids.begin(), ids.end(), [](int id) {
    const auto state = process_field(id, 2);
    return state.empty() || state == "Z";
  });
}

class Resilience : public testing::Test {
 protected:
  Resilience() { write_file(config_file_, twelve_blocks); }

  Tuned tune_here(const std::function<void(const Tuned&)>& on_progress = {}) {
    Session session({worker_command(""), 0, &stop_});
    Store store(database_, Access::write);
    return tune(session, store, problem_, problem_.job(problem_.sizes()[0]),
                {.budget = {}, .strategy = "exhaustive", .on_progress = on_progress});
  }

  std::vector<std::string> command() const {
    return {built_program("stenciltune"),
            "tune",
            config_file_,
            "--db",
            database_,
            "--strategy",
            "exhaustive",
            "--budget",
            "100"};
  }

  std::vector<Winner> winners() const { return Store(database_, Access::read).winners(); }

  std::string sql(const std::string& query) const {
    return SQLite::Database(database_.string(), SQLite::OPEN_READWRITE).execAndGet(query);
  }

  /// Signals the tuner that started the fake GPU's workers.
  static void signal_tuner(const FakeGpu& gpu, int signal) {
    ASSERT_TRUE(soon([&] { return !gpu.workers().empty(); }));
    const int tuner = std::stoi(process_field(gpu.workers().front(), 3));
    ASSERT_EQ(process_field(tuner, 3), std::to_string(getpid()));
    kill(tuner, signal);
  }

  TemporaryFolder folder_;
  Path config_file_ = folder_.path() / "blocks.json";
  Path database_ = folder_.path() / "results.db";
  StencilProblem problem_{parse_config(twelve_blocks, "blocks.json")};
  StopFlag stop_ = false;
};

TEST_F(Resilience, FailuresAreStoredCountedAndNotTriedAgain) {
  const FakeGpu gpu(
      {"128x2=fault 128x1=hang 64x2=wrong 256x2=refused 256x1=crash "
       "32x2=fault-when-timed"});
  const auto tuned = tune_here();
  EXPECT_EQ(tuned.evaluated, 12);
  EXPECT_EQ(block_of(tuned.best.value()), "64x1");
  EXPECT_TRUE(tuned.best->is_confirmed);
  EXPECT_EQ(tuned.failures, (decltype(tuned.failures){{Status::wrong, 1},
                                                      {Status::launch_refused, 1},
                                                      {Status::faulted, 3},
                                                      {Status::timed_out, 1}}));
  EXPECT_EQ(sql("SELECT reason FROM trials WHERE status = 'launch-refused'"), "too many registers");

  const auto resumed = tune_here();
  EXPECT_EQ(resumed.evaluated, 0);
  EXPECT_EQ(resumed.reused, 12);
  EXPECT_EQ(resumed.failures, tuned.failures);
  EXPECT_EQ(gpu.count("validate 128x2") + gpu.count("validate 128x1"), 2);
  EXPECT_EQ(block_of(winners().at(0).trial), "64x1");
}

TEST_F(Resilience, ALeaderThatIsWrongOnASecondRunDoesNotWin) {
  const FakeGpu gpu({"128x2=wrong-later"});
  EXPECT_EQ(block_of(tune_here().best.value()), "128x1");
  EXPECT_EQ(sql("SELECT count(*) FROM trials WHERE status = 'wrong'"), "1");
}

TEST_F(Resilience, AWinnerMustBeRightWithTheKernelThatServesUnalignedRows) {
  const StencilProblem problem(filter_config("uint8", "uint8", "src(1, 0)"));
  const auto job = problem.job({4096, 4096});
  const auto block = block_of({problem.first_pick(assumed_gpu(), job)});
  const FakeGpu gpu({block + "=wrong-unaligned"});
  Session session({worker_command("")});
  Store store(database_, Access::write);
  const auto tuned = tune(session, store, problem, job, {.budget = {.candidates = 1}});
  EXPECT_GT(gpu.count("time " + block), 0);
  EXPECT_FALSE(tuned.best);
  EXPECT_THAT(sql("SELECT reason FROM trials"), HasSubstr("rows aligned to 2"));
  EXPECT_TRUE(winners().empty());
}

TEST_F(Resilience, NothingIsTunedAgainstAWrongPlainKernel) {
  const FakeGpu gpu({"32x8=wrong"});
  EXPECT_THAT(error_of([&] { tune_here(); }), HasSubstr("the plain kernel is not right"));
}

TEST_F(Resilience, WorkersKilledFromOutsideCostNoCandidate) {
  const FakeGpu gpu;
  const auto tuned = tune_here([&](const Tuned& progress) {
    if (progress.evaluated != 3) return;
    for (const int worker : gpu.workers()) kill(worker, SIGKILL);
  });
  EXPECT_EQ(gpu.count("open"), 2);
  EXPECT_TRUE(tuned.failures.empty());
  EXPECT_EQ(block_of(tuned.best.value()), "128x2");
}

TEST_F(Resilience, ASourceThatDoesNotCompileIsOneFailure) {
  const FakeGpu gpu({.bad_source = "Flaw::traps;"});
  const FlawedProblem problem({"traps"}, 2);
  Session session({worker_command("")});
  Store store(database_, Access::write);
  const auto tuned = tune(session, store, problem, problem.job({64, 64}), {});
  EXPECT_EQ(tuned.best.value().configuration, FlawedProblem::candidate("none", 2));
  EXPECT_EQ(sql("SELECT reason FROM trials WHERE status = 'compile-failed'"), "error: scripted");
}

TEST_F(Resilience, AStopEndsACompilationThatWouldNot) {
  const FakeGpu gpu({.endless_source = "stencil_kernel"});
  std::thread stopper([&] { stop_ = soon([&] { return gpu.count("compile") > 0; }); });
  EXPECT_TRUE(tune_here().was_interrupted);
  stopper.join();
  EXPECT_TRUE(all_have_ended(gpu.workers()));
}

TEST_F(Resilience, CtrlCDuringAHangKeepsTheBestSoFar) {
  const FakeGpu gpu({"256x1=hang"});
  Process tuner(command(), Process::Connection::output);
  ASSERT_TRUE(soon([&] { return gpu.count("validate 256x1") > 0; }));
  signal_tuner(gpu, SIGINT);
  std::string output;
  tuner.channel().drain(output, Deadline(60));
  EXPECT_EQ(tuner.wait(), 130);
  EXPECT_THAT(output, HasSubstr("interrupted"));
  EXPECT_EQ(block_of(winners().at(0).trial), "128x2");
  EXPECT_EQ(sql("SELECT count(*) FROM trials WHERE status != 'correct' OR confirmed"), "0");
  EXPECT_TRUE(soon([&] { return all_have_ended(gpu.workers()); }));
}

TEST_F(Resilience, CtrlCEndsAWaitForALockedDatabase) {
  const FakeGpu gpu;
  SQLite::Database other(database_.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
  other.exec("BEGIN EXCLUSIVE");
  Process tuner(command(), Process::Connection::output);
  ASSERT_TRUE(soon([&] { return gpu.count("open") > 0; }));
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  signal_tuner(gpu, SIGINT);
  EXPECT_EQ(tuner.wait(), 130);
}

TEST_F(Resilience, AfterAKillAtAnyMomentTheSameCommandResumes) {
  struct Moment {
    std::string event;
    int count;
    std::uint64_t least_stored;
  };
  for (const Moment& moment : {Moment{"open", 1, 0},
                               {"compile", 1, 0},
                               {"time", 2, 0},
                               {"time", 5, 1},
                               {"validate 256x1", 1, 6}}) {
    SCOPED_TRACE(moment.event);
    std::filesystem::remove(database_);
    {
      const FakeGpu gpu({"256x1=hang"});
      Process tuner(command(), Process::Connection::output);
      ASSERT_TRUE(soon([&] { return gpu.count(moment.event) >= moment.count; }));
      signal_tuner(gpu, SIGKILL);
      EXPECT_EQ(tuner.wait(), 128 + SIGKILL);
      EXPECT_TRUE(soon([&] { return all_have_ended(gpu.workers()); }));
    }
    const FakeGpu gpu;
    const auto tuned = tune_here();
    EXPECT_GE(tuned.reused, moment.least_stored);
    EXPECT_EQ(tuned.evaluated + tuned.reused, 12);
    EXPECT_EQ(block_of(tuned.best.value()), "128x2");
  }
}

TEST_F(Resilience, EightProcessesTuneIntoOneNewDatabase) {
  const FakeGpu gpu;
  std::deque<Process> tuners;
  for (int i = 0; i < 8; ++i) {
    auto words = command();  // One size for all, and one of its own.
    words.insert(words.end(), {"--size", "4096x4096", "--size", fmt::format("2048x{}", 2048 + i)});
    tuners.emplace_back(words, Process::Connection::output);
  }
  for (auto& tuner : tuners) {
    std::string output;
    tuner.channel().drain(output, Deadline(300));
    EXPECT_EQ(tuner.wait(), 0) << output;
  }
  EXPECT_EQ(sql("PRAGMA integrity_check"), "ok");
  EXPECT_EQ(sql("SELECT count(*) FROM trials"), std::to_string(9 * 12));
  for (const auto& winner : winners()) {
    EXPECT_EQ(block_of(winner.trial), "128x2");
    EXPECT_TRUE(winner.trial.is_confirmed);
  }
}

TEST_F(Resilience, FiveThousandCandidatesKeepOnlyTheirResultsInMemory) {
  const FakeGpu gpu;
  const StencilProblem problem(filter_config("uint8", "uint8", "src(1, 0)"));
  const auto resident_kib = [] {
    return std::stoll(process_field(getpid(), 23)) * getpagesize() >> 10;
  };
  std::int64_t early_kib = 0;
  std::int64_t late_kib = 0;
  Session session({worker_command("")});
  Store store(database_, Access::write);
  tune(session, store, problem, problem.job({4096, 4096}),
       {.budget = {.candidates = 5000},
        .strategy = "exhaustive",
        .on_progress = [&](const Tuned& tuned) {
          if (tuned.evaluated == 500) early_kib = resident_kib();
          if (tuned.evaluated == 5000) late_kib = resident_kib();
        }});
  ASSERT_GT(late_kib, 0);
  // A result is mostly its configuration, which is held by name.
  constexpr int bytes_a_parameter = 320;
  const auto parameters = std::ssize(problem.plain_configuration());
  EXPECT_LT(late_kib - early_kib, 4500 * parameters * bytes_a_parameter >> 10);
}

}  // namespace
}  // namespace stenciltune::core
