#include <algorithm>

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "check/check.hpp"
#include "check/comparison.hpp"
#include "check/config_rows.hpp"
#include "cli/check_report.hpp"
#include "cli/checking_options.hpp"
#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/output_files.hpp"
#include "cli/warnings.hpp"
#include "store/exchange_names.hpp"
#include "store/winners_file.hpp"

namespace stenciltune::cli {
namespace {

namespace fs = std::filesystem;

struct CheckFlags {
  CommonOptions common;
  CheckingOptions checking;
  std::string baseline;
  std::vector<std::string> configs;
  std::vector<std::string> sizes;
  std::optional<std::string> threshold;
  std::optional<std::string> format;
  std::optional<std::string> junit_file;
  std::optional<std::string> markdown_file;
  bool update = false;
  bool strict = false;
};

std::vector<Config> catalogue_configs() {
  std::vector<Config> configs;
  for (const auto& file : embedded_files("configs"))
    configs.push_back(parse_config(file.text, file.name()));
  return configs;
}

std::vector<Config> configs_for(const CheckFlags& given) {
  if (given.configs.empty()) return catalogue_configs();
  auto configs = load_configs(given.configs);  // A shell's *.json may take in the baseline.
  std::erase_if(configs,
                [&](const Config& config) { return is_same_file(config.origin, given.baseline); });
  return configs;
}

/// A folder stands for all of a team's configs, so one that has left it is missed.
Expectation expectation_of(const CheckFlags& given) {
  const auto is_folder = [](const std::string& name) {
    std::error_code absent;
    return fs::is_directory(name, absent);
  };
  return {
      !given.configs.empty(),
      given.configs.empty() || std::any_of(given.configs.begin(), given.configs.end(), is_folder)};
}

/// The rows that this check can and should look at. The report says what it leaves out.
std::vector<Winner> select_rows(std::vector<Winner> rows, const CheckFlags& given,
                                const std::optional<std::string>& gpu, CheckReport& report) {
  const auto leave_out = [&](const std::string& which, const auto& is_left_out) {
    const auto count =
        std::erase_if(rows, [&](const Winner& row) { return is_left_out(row.record); });
    if (count > 0) report.notes.push_back(fmt::format("Rows left out, {}: {}", which, count));
  };
  const auto sizes = parse_sizes(given.sizes);
  const auto wanted_gpu = lower_case(trim(given.common.gpu_name.value_or("")));
  leave_out("from other tuners' recordings",
            [](const JobRecord& record) { return record.origin != Origin::measured; });
  leave_out("of exchanges between ranks", [](const JobRecord& record) {
    return stencil_of_exchanges(record.problem.name).has_value();
  });
  leave_out("for other GPUs", [&](const JobRecord& record) {
    return (gpu && record.gpu != *gpu) ||
           lower_case(record.gpu).find(wanted_gpu) == std::string::npos;
  });
  leave_out("for other sizes", [&](const JobRecord& record) {
    return !sizes.empty() && std::count(sizes.begin(), sizes.end(), record.job.size) == 0;
  });
  return rows;
}

/// Rows that were not measured, or not well, stay as they are.
void update_baseline(std::vector<Winner> rows, const CheckFlags& given, CheckReport& report) {
  int updated = 0;
  for (const auto& finding : report.findings) {
    if (!finding.change || !was_compared(finding)) continue;
    std::erase_if(rows, [&](const Winner& row) {
      return row.record.problem.name == finding.name &&
             is_same_job(row.record, finding.before->record);
    });
    rows.push_back(*finding.now);
    ++updated;
  }
  if (updated > 0) write_file(given.baseline, format_winners(rows));
  report.notes.push_back(fmt::format("Rows updated in {}: {}", given.baseline, updated));
}

void open_gpu(std::optional<Session>& session, const CheckFlags& given) {
  try {
    session.emplace(given.common.session_options());
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unavailable) throw;
    fail(error.kind(), "{}; '--device cpu' checks all but the times", error.what());
  }
}

void check_options(const CheckFlags& given) {
  const auto device = given.common.device().kind;
  if (device == Device::Kind::reference)
    refuse("the reference is what kernels are checked against; use --device cpu");
  if (given.update && device != Device::Kind::gpu)
    refuse("--update needs a GPU: new code must not be recorded with old times");
}

void write_reports(const CheckReport& report, ReportFormat format, const CheckFlags& given) {
  fmt::print("{}", format_report(report, format));
  if (given.junit_file) write_file(*given.junit_file, format_report(report, ReportFormat::junit));
  if (given.markdown_file)
    write_file(*given.markdown_file, format_report(report, ReportFormat::markdown));
  for (const auto& finding : report.findings) {
    if (finding.status != RowStatus::too_noisy) continue;
    fmt::print(stderr, "stenciltune: warning: {} was too noisy to judge; is the GPU in use?\n",
               printable(finding.name));
  }
}

ExitStatus run_check(const CheckFlags& given) {
  check_options(given);
  const auto format =
      parse_report_format(given.format.value_or(given.common.json ? "json" : "table"));
  CheckReport report{"cpu", given.threshold ? parse_threshold(*given.threshold) : default_threshold,
                     given.strict, given.update};
  const auto baseline = read_winners(given.baseline);
  const auto configs = configs_for(given);
  for (const auto& config : configs) warn_about(config, given.sizes);
  std::vector<ConfigRows> named;
  if (!given.configs.empty()) {
    for (const auto& config : configs)
      named.emplace_back(config, given.checking.checking(), parse_sizes(given.sizes));
  }
  check_outputs(given.common, {given.junit_file, given.markdown_file});

  std::optional<Session> session;
  if (given.common.device().kind == Device::Kind::gpu) open_gpu(session, given);
  if (session) report.device = session->gpu().name;
  auto rows = baseline;
  const auto stored = given.update && !named.empty()
                          ? given.common.open_store(Access::read).winners()
                          : std::vector<Winner>();
  for (const auto& config : named) {
    config.add_twins(rows);
    config.add_tuned(rows, stored, report.device);
  }
  const auto selected =
      select_rows(rows, given, session ? std::optional(report.device) : std::nullopt, report);
  for (const auto& config : named) {
    if (const auto note = config.note_on_gaps(selected)) report.notes.push_back(*note);
  }
  const auto pairing =
      pair_by_name(selected, configs, expectation_of(given), given.checking.checking());
  {
    ProgressLine line;
    const auto show = [&](const std::string& text) { line.show(text); };
    report.findings = session
                          ? check_on_gpu(*session, pairing.subjects, report.threshold, show)
                          : check_on_cpu(given.common.session_options(), pairing.subjects, show);
  }
  report.findings.insert(report.findings.end(), pairing.missing.begin(), pairing.missing.end());
  if (given.update) update_baseline(baseline, given, report);
  write_reports(report, format, given);
  return report.passed() ? done : check_failed;
}

}  // namespace

void declare_check(const Command& program) {
  const auto command =
      program.subcommand("check", "Fail if a recorded winner has become wrong or slower");
  auto& options = command.runs(run_check);
  command.list("CONFIG", "", options.configs,
               "Config files, folders of them, or catalogue names (default: the catalogue)");
  command.required("--baseline", "FILE", options.baseline, "Winners, as 'db export' writes them");
  command.list("--size", "WxH[xD]", options.sizes, "Only the rows of this size");
  command.option("--gpu", "NAME", options.common.gpu_name,
                 "Only the rows of GPUs that have this in their name");
  command.option("--device", "N|cpu", options.common.device_name,
                 "A GPU, or cpu to compile, emulate and compare the code");
  command.option("--threshold", "5%", options.threshold, "The change that counts (default: 5%)");
  command.flag("--strict", options.strict, "Also fail on a row that is too noisy or needs a GPU");
  command.flag("--update", options.update,
               "Write the new times to the baseline, and add missing rows from the database");
  command.option("--format", "NAME", options.format, "table (default), json, junit or markdown");
  command.option("--junit", "FILE", options.junit_file, "Also write JUnit XML there");
  command.option("--markdown", "FILE", options.markdown_file, "Also write Markdown there");
  options.checking.declare_tolerances(command);
  options.common.declare_store(command);
  command.examples({"stenciltune check --baseline baseline.json my-stencils/ --junit check.xml",
                    "stenciltune check --baseline baseline.json my-stencils/ --device cpu"});
}

}  // namespace stenciltune::cli
