#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "check/finding.hpp"

namespace stenciltune::cli {

struct CheckReport {
  std::string device;  ///< A GPU's name, or "cpu".
  double threshold = 0;
  bool strict = false;
  /// Whether the baseline took the new times, so that a slower row is no failure.
  bool is_update = false;
  std::vector<core::Finding> findings = {};
  std::vector<std::string> notes = {};

  bool fails(const core::Finding& finding) const;
  bool compared_nothing() const;
  bool passed() const;
};

enum class ReportFormat { table, json, junit, markdown };
ReportFormat parse_report_format(std::string_view name);

std::string format_report(const CheckReport& report, ReportFormat format);

}  // namespace stenciltune::cli
