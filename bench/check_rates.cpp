// How often `check` accuses an unchanged row, and how often it catches a slowdown of 8%.
//
//   bench_check_rates BASELINE UNCHANGED PLANTED [command]
//
// BASELINE holds rows of the catalogue that were tuned on this GPU model. Each unchanged check
// covers them all. A slowdown is planted in one row after another, by giving the winner an image
// with 8% more rows while the row keeps its recorded time and calibration: the GPU really takes
// longer, though by just 8% only where a winner's time follows the height, so read the changes
// that are printed. The checks share one process, or with `command` each is a run of `stenciltune
// check`.
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "check/check.hpp"
#include "store/winners_file.hpp"

namespace stenciltune::core {
namespace {

constexpr double planted_slowdown = 0.08;

struct Judged {
  std::string status;
  double change;
  int measurements;
};
using Check = std::function<std::vector<Judged>(const std::vector<Winner>&)>;

Path command_path() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / "stenciltune";
}

std::vector<Judged> check_in_process(Session& session, const std::vector<Winner>& rows) {
  static const auto catalogue = load_configs(catalogue_names());
  static std::map<std::string, std::vector<CheckSubject>> paired;
  auto& subjects = paired[format_winners(rows)];
  if (subjects.empty()) subjects = pair_by_name(rows, catalogue, {}).subjects;
  std::vector<Judged> judged;
  for (const auto& finding :
       check_on_gpu(session, subjects, default_threshold, [](const std::string&) {}))
    judged.push_back({to_string(finding.status), finding.change.value_or(0), finding.measurements});
  return judged;
}

std::vector<Judged> check_by_command(const std::vector<Winner>& rows) {
  const TemporaryFolder folder;
  const auto file = folder.path() / "baseline.json";
  write_file(file, format_winners(rows));
  const auto output =
      run_command({command_path(), "check", "--baseline", file, "--json"}, Deadline(120)).output;
  // Progress and warnings come mixed in.
  const auto start = output.find('{');
  if (start == std::string::npos) fail(ErrorKind::failed, "{}", output);
  const auto report = Json::parse(output.substr(start, output.rfind('}') + 1 - start));
  std::vector<Judged> judged;
  for (const auto& row : report.at("results")) {
    const auto& change = row.at("change");
    judged.push_back(
        {row.at("status"), change.is_null() ? 0 : change.get<double>(), row.at("measurements")});
  }
  return judged;
}

void summarize(const std::string& title, std::vector<Judged> all) {
  if (all.empty()) return;
  std::sort(all.begin(), all.end(), [](auto& a, auto& b) { return a.change < b.change; });
  std::map<std::string, int> counts;
  int repeated = 0;
  for (const auto& one : all) {
    ++counts[one.status];
    repeated += one.measurements > 1 ? 1 : 0;
  }
  fmt::print("{}:", title);
  for (const auto& [status, count] : counts) fmt::print(" {} {},", count, status);
  fmt::print(" {} measured again; change {:+.2f}% to {:+.2f}%, median {:+.2f}%\n", repeated,
             100 * all.front().change, 100 * all.back().change, 100 * all[all.size() / 2].change);
  std::fflush(stdout);
}

void measure_rates(const Check& check, const std::vector<Winner>& rows, int unchanged,
                   int planted) {
  const auto summarize_each = [&](const char* title, const std::vector<std::vector<Judged>>& all) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const auto& record = rows[i].record;
      summarize(fmt::format("{} {} {}", title, record.problem.name, to_string(record.job.size)),
                all[i]);
    }
  };
  std::vector<std::vector<Judged>> quiet(rows.size());
  for (int i = 0; i < unchanged; ++i) {
    const auto judged = check(rows);
    for (std::size_t row = 0; row < rows.size(); ++row) quiet[row].push_back(judged.at(row));
  }
  summarize_each("unchanged", quiet);

  std::vector<std::vector<Judged>> slowed(rows.size());
  for (int i = 0; i < planted; ++i) {
    auto row = rows[i % rows.size()];
    auto& height = row.record.job.size.height;
    height = std::llround(static_cast<double>(height) * (1 + planted_slowdown));
    slowed[i % rows.size()].push_back(check({row}).at(0));
  }
  summarize_each("planted", slowed);
}

void run(const std::vector<std::string>& words) {
  if (words.size() < 3 || (words.size() > 3 && words[3] != "command"))
    refuse("usage: bench_check_rates BASELINE UNCHANGED PLANTED [command]");
  auto rows = read_winners(words[0]);
  if (rows.empty()) refuse("{}: has no rows", words[0]);
  sort_winners(rows);
  std::optional<Session> session;
  Check check = check_by_command;
  if (words.size() == 3) {
    session.emplace(SessionOptions{worker_command(command_path())});
    check = [&](const std::vector<Winner>& some) { return check_in_process(*session, some); };
  }
  measure_rates(check, rows, std::stoi(words[1]), std::stoi(words[2]));
}

}  // namespace
}  // namespace stenciltune::core

int main(int count, char** words) {
  try {
    stenciltune::core::run({words + 1, words + count});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
