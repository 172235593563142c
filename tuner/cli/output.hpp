#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/deadline.hpp"
#include "base/json.hpp"
#include "space/configuration.hpp"

namespace stenciltune::cli {

using Row = std::vector<std::string>;

/// Columns as wide as their widest cell. The first row is the heading.
std::string format_table(const std::vector<Row>& rows);

void print_json(const core::Json& json);
/// The number, or null.
core::Json or_null(std::optional<double> value);

/// A configuration for people. A stencil's leaves out the parameters that are off.
std::string describe(const core::Configuration& configuration);

/// Progress on standard error: one line that is redrawn on a terminal, and else a line now and
/// then.
class ProgressLine {
 public:
  ProgressLine();
  ~ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  void show(const std::string& text);

 private:
  bool is_terminal_;
  core::Clock::time_point last_shown_;
};

}  // namespace stenciltune::cli
