// What the first release stored, before there was a parameter late_halos.
#include <SQLiteCpp/Database.h>

#include "store/store.hpp"
#include "support/fake_gpu.hpp"
#include "support/support.hpp"

namespace stenciltune::core {
namespace {

using testing::AllOf;

class Version1 : public testing::Test {
 protected:
  static std::string stored(const char* name) {
    return source_folder() / "tests/store/version1" / name;
  }

  void restore_database() const {
    SQLite::Database(database_, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE)
        .exec(read_file(stored("database.sql"), 1 << 20));
  }

  std::string output_of(std::vector<std::string> words) const {
    words.insert(words.end(), {"--db", database_});
    const auto outcome = run_cli(words);
    EXPECT_EQ(outcome.status, 0) << outcome.output;
    return outcome.output;
  }

  void expect_its_winner_to_answer() const {
    EXPECT_THAT(
        output_of({"query", stored("shift.json"), "--size", "512x512", "--gpu", "H100", "--json"}),
        AllOf(HasSubstr(R"("match": "exact")"), HasSubstr(R"("stale": true)"),
              HasSubstr(R"("time_ms": 0.12)"), HasSubstr(R"("tile_size_x": 16,)"),
              HasSubstr(R"("late_halos": 0,)")));
    EXPECT_EQ(output_of({"db", "export"}), read_file(stored("winners.json"), 1 << 20));
  }

  TemporaryFolder folder_;
  std::string database_ = folder_.path() / "results.db";
};

TEST_F(Version1, ADatabaseAnswersAndKeepsItsTrialsThroughFurtherTuning) {
  restore_database();
  expect_its_winner_to_answer();
  const auto job = Store(database_, Access::read).jobs().at(0);
  const FakeGpu gpu;
  output_of({"tune", stored("shift.json"), "--budget", "2"});
  EXPECT_EQ(Store(database_, Access::read).trials(job).size(), 3);
}

TEST_F(Version1, ItsWinnerIsDefendedAgainstASlowerSpace) {
  restore_database();
  auto config = read_file(stored("shift.json"), 1 << 20);
  config.insert(
      1,
      R"("ConfigurationSpace": {"TuningParameters": [{"Name": "block_size_x", "Values": [512]}]},)");
  const std::string slow = folder_.path() / "slow.json";
  write_file(slow, config);
  const FakeGpu gpu;
  EXPECT_THAT(output_of({"tune", slow, "--budget", "2"}),
              HasSubstr("an earlier winner outside this space"));
  EXPECT_THAT(
      output_of({"query", stored("shift.json"), "--size", "512x512", "--gpu", "H100", "--json"}),
      AllOf(HasSubstr(R"("block_size_x": 64,)"), HasSubstr(R"("stale": false)")));
}

TEST_F(Version1, AWinnersFileImportsAndAnswers) {
  output_of({"db", "import", stored("winners.json")});
  expect_its_winner_to_answer();
}

TEST_F(Version1, AWinnersFileIsStillABaseline) {
  const FakeGpu gpu;
  EXPECT_THAT(
      output_of({"check", "--baseline", stored("winners.json"), stored("shift.json"), "--json"}),
      HasSubstr(R"("status": "same")"));
}

}  // namespace
}  // namespace stenciltune::core
