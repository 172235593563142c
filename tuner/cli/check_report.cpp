#include "cli/check_report.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <nlohmann/json.hpp>

#include "base/names.hpp"
#include "cli/output.hpp"

namespace stenciltune::cli {

using namespace core;

namespace {

constexpr const char* nothing_compared = "nothing was compared";

bool is_on_cpu(const CheckReport& report) { return report.device == "cpu"; }

std::map<RowStatus, int> counts_of(const CheckReport& report) {
  std::map<RowStatus, int> counts;
  for (const auto& finding : report.findings) ++counts[finding.status];
  return counts;
}

std::string summary_of(const CheckReport& report) {
  std::vector<std::string> parts;
  for (const auto& [status, count] : counts_of(report))
    parts.push_back(fmt::format("{} {}", count, to_string(status)));
  if (report.compared_nothing()) parts.emplace_back(nothing_compared);
  const auto setting = is_on_cpu(report) ? "without a GPU"
                                         : fmt::format("on {}, threshold {:g}%", report.device,
                                                       100 * report.threshold);
  return fmt::format("{} {}: {}", report.passed() ? "Passed" : "FAILED", setting,
                     join(parts, ", "));
}

/// The size, and whatever else tells rows of one name apart.
std::string job_text(const Finding& finding) {
  if (!finding.before) return "-";
  const auto& record = finding.before->record;
  auto text = to_string(record.job.size);
  if (record.problem.channels.value_or(1) > 1)
    text += fmt::format(", {} channels", *record.problem.channels);
  if (record.job.steps > 1) text += fmt::format(", {} steps", record.job.steps);
  if (record.job.alignment != full_alignment)
    text += fmt::format(", aligned to {}", record.job.alignment);
  return record.cache == Cache::warm ? text + ", warm" : text;
}

std::string details_of(const Finding& finding) {
  std::vector<std::string> parts;
  if (!finding.reason.empty()) parts.push_back(finding.reason);
  if (const auto differences = finding.differences(); !differences.empty())
    parts.push_back("changed: " + join(differences, ", "));
  return join(parts, "; ");
}

std::string change_text(const Finding& finding) {
  return finding.change ? fmt::format("{:+.1f}%", 100 * *finding.change) : "-";
}

std::vector<Row> rows_of(const CheckReport& report) {
  std::vector<Row> rows{
      is_on_cpu(report)
          ? Row{"name", "size", "status", "baseline", "gpu", "timing", "details"}
          : Row{"name", "size", "status", "baseline", "now", "change", "relative to", "details"}};
  for (const auto& finding : report.findings) {
    Row row{finding.name, job_text(finding), to_string(finding.status),
            finding.before ? format_time(finding.before->trial.timing.time_ms) : "-"};
    if (is_on_cpu(report)) {
      row.push_back(finding.before ? finding.before->record.gpu : "-");
      row.emplace_back(finding.status == RowStatus::same ? "stands"
                       : was_compared(finding)           ? "needs a GPU"
                                                         : "-");
    } else {
      row.push_back(finding.change ? format_time(finding.now->trial.timing.time_ms) : "-");
      row.push_back(change_text(finding));
      row.push_back(finding.change ? finding.calibration : "-");
    }
    row.push_back(details_of(finding));
    rows.push_back(std::move(row));
  }
  return rows;
}

std::string as_table(const CheckReport& report) {
  auto text = report.findings.empty() ? "" : format_table(rows_of(report));
  for (const auto& note : report.notes) text += printable(note) + "\n";
  return text + printable(summary_of(report)) + "\n";
}

Json json_of(const Finding& finding) {
  Json json{{"name", finding.name},
            {"status", to_string(finding.status)},
            {"reason", finding.reason},
            {"changed", finding.differences()},
            {"change", or_null(finding.change)},
            {"measurements", finding.measurements}};
  for (const char* key : {"size", "gpu", "steps", "cache", "baseline_ms", "time_ms", "calibration"})
    json[key] = nullptr;
  if (finding.before) {
    const auto& record = finding.before->record;
    json["size"] = to_string(record.job.size);
    json["gpu"] = record.gpu;
    json["steps"] = record.job.steps;
    json["cache"] = to_string(record.cache);
    json["baseline_ms"] = finding.before->trial.timing.time_ms;
  }
  if (finding.change) {
    json["time_ms"] = finding.now->trial.timing.time_ms;
    json["calibration"] = finding.calibration;
  }
  return json;
}

std::string as_json(const CheckReport& report) {
  Json json{{"passed", report.passed()},     {"device", report.device},
            {"threshold", report.threshold}, {"notes", report.notes},
            {"counts", Json::object()},      {"results", Json::array()}};
  for (const auto& [status, count] : counts_of(report)) json["counts"][to_string(status)] = count;
  for (const auto& finding : report.findings) json["results"].push_back(json_of(finding));
  return to_text(json, 2) + "\n";
}

/// XML cannot hold control characters, bytes that are not UTF-8, U+FFFE or U+FFFF in any form.
std::string xml_text(const std::string& given) {
  auto text = Json::parse(to_text(printable(given))).get<std::string>();
  for (const auto& [from, to] : {std::pair{"&", "&amp;"},
                                 {"<", "&lt;"},
                                 {">", "&gt;"},
                                 {"\"", "&quot;"},
                                 {"\xef\xbf\xbe", "?"},
                                 {"\xef\xbf\xbf", "?"}})
    text = replace_all(text, from, to);
  return text;
}

std::string as_junit(const CheckReport& report) {
  std::string cases;
  std::map<std::string, int> counts;
  const auto add = [&](const std::string& name, const std::string& group, const std::string& result,
                       const std::string& message) {
    ++counts[result];
    ++counts["tests"];
    cases +=
        fmt::format("    <testcase classname=\"{}\" name=\"{}\">", xml_text(group), xml_text(name));
    if (!result.empty()) cases += fmt::format("<{} message=\"{}\"/>", result, xml_text(message));
    cases += fmt::format("<system-out>{}</system-out></testcase>\n", xml_text(message));
  };
  for (const auto& finding : report.findings) {
    auto message = to_string(finding.status);
    if (finding.change) message += " " + change_text(finding);
    if (const auto details = details_of(finding); !details.empty()) message += ": " + details;
    const bool is_undecided = fails(finding.status, true) && !fails(finding.status, false);
    const char* result = is_undecided ? "skipped" : "";
    add(finding.before ? finding.name + " " + job_text(finding) : finding.name,
        finding.before ? finding.before->record.gpu : report.device,
        report.fails(finding) ? "failure" : result, message);
  }
  if (report.compared_nothing()) add("baseline", report.device, "failure", nothing_compared);
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"stenciltune check\" tests=\"{}\" failures=\"{}\" errors=\"0\" "
      "skipped=\"{}\">\n{}  </testsuite>\n</testsuites>\n",
      counts["tests"], counts["failure"], counts["skipped"], cases);
}

std::string markdown_text(const std::string& given) {
  constexpr std::string_view markup = "\\`*_[]|~!#$@:";
  std::string text;
  for (const char c : printable(given)) {
    if (markup.find(c) != std::string_view::npos) text += '\\';
    text += c;
  }
  return replace_all(replace_all(replace_all(text, "&", "&amp;"), "<", "&lt;"), ">", "&gt;");
}

std::string as_markdown(const CheckReport& report) {
  auto text = fmt::format("### stenciltune check\n\n{}\n\n", markdown_text(summary_of(report)));
  auto rows = rows_of(report);
  rows.insert(rows.begin() + 1, Row(rows.front().size(), "---"));
  for (auto& row : rows) {
    std::transform(row.begin(), row.end(), row.begin(), markdown_text);
    text += "| " + join(row, " | ") + " |\n";
  }
  for (const auto& note : report.notes) text += "\n" + markdown_text(note) + "\n";
  return text;
}

}  // namespace

bool CheckReport::fails(const Finding& finding) const {
  return core::fails(finding.status, strict) && !(is_update && finding.status == RowStatus::slower);
}

bool CheckReport::compared_nothing() const {
  return std::none_of(findings.begin(), findings.end(), was_compared);
}

bool CheckReport::passed() const {
  return !compared_nothing() && std::none_of(findings.begin(), findings.end(),
                                             [&](const Finding& one) { return fails(one); });
}

ReportFormat parse_report_format(std::string_view name) {
  constexpr Names<ReportFormat, 4> names{{{"table", ReportFormat::table},
                                          {"json", ReportFormat::json},
                                          {"junit", ReportFormat::junit},
                                          {"markdown", ReportFormat::markdown}}};
  return parse_name(names, name, "format");
}

std::string format_report(const CheckReport& report, ReportFormat format) {
  switch (format) {
    case ReportFormat::json: return as_json(report);
    case ReportFormat::junit: return as_junit(report);
    case ReportFormat::markdown: return as_markdown(report);
    default: return as_table(report);
  }
}

}  // namespace stenciltune::cli
