#include "check/config_rows.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "tuning/load_problem.hpp"

namespace stenciltune::core {
namespace {

auto job_of(const JobRecord& record) {
  return std::tie(record.gpu, record.job.size, record.job.steps, record.cache,
                  record.problem.channels, record.origin);
}

}  // namespace

ConfigRows::ConfigRows(const Config& config, const Checking& checking, std::vector<Size> sizes)
    : sizes_(std::move(sizes)) {
  const auto problem = load_problem(config, {}, checking);
  identity_ = problem->identity();
  steps_ = problem->job(problem->sizes().front()).steps;
  if (sizes_.empty()) sizes_ = problem->sizes();
}

bool ConfigRows::is_twin(const JobRecord& record) const {
  if (record.problem.content != identity_.content) return false;
  if (identity_.validation != Validation::exact)
    return record.problem.code_version == identity_.code_version;
  return record.job.steps == steps_;
}

void ConfigRows::add_if_lacking(std::vector<Winner>& rows,
                                const std::vector<Winner>& offered) const {
  const auto before = static_cast<std::ptrdiff_t>(rows.size());
  for (auto winner : offered) {
    const auto covers_it = [&](const Winner& row) {
      return has_its_name(row.record) && job_of(row.record) == job_of(winner.record);
    };
    if (std::any_of(rows.begin(), rows.begin() + before, covers_it)) continue;
    winner.record.problem.name = identity_.name;
    rows.push_back(std::move(winner));
  }
}

void ConfigRows::add_twins(std::vector<Winner>& rows) const {
  std::vector<Winner> twins;
  std::copy_if(rows.begin(), rows.end(), std::back_inserter(twins),
               [&](const Winner& row) { return is_twin(row.record); });
  add_if_lacking(rows, twins);
}

void ConfigRows::add_tuned(std::vector<Winner>& rows, const std::vector<Winner>& stored,
                           const std::string& gpu) const {
  const auto is_its = [&](const Winner& winner) {
    const auto& record = winner.record;
    return (has_its_name(record) || is_twin(record)) && record.gpu == gpu &&
           record.origin == Origin::measured;
  };
  const bool is_new = std::none_of(rows.begin(), rows.end(), is_its);
  std::vector<Winner> tuned;
  std::copy_if(stored.begin(), stored.end(), std::back_inserter(tuned), [&](const Winner& winner) {
    return is_its(winner) &&
           (is_new || std::count(sizes_.begin(), sizes_.end(), winner.record.job.size) > 0);
  });
  add_if_lacking(rows, tuned);
}

std::optional<std::string> ConfigRows::note_on_gaps(const std::vector<Winner>& rows) const {
  std::vector<std::string> gaps;
  for (const auto& size : sizes_) {
    const auto is_at_size = [&](const Winner& row) {
      return has_its_name(row.record) && row.record.job.size == size;
    };
    if (std::none_of(rows.begin(), rows.end(), is_at_size)) gaps.push_back(to_string(size));
  }
  if (gaps.empty() || gaps.size() == sizes_.size()) return std::nullopt;
  return fmt::format("{} has no row at {}; tune it, and check with --update", identity_.name,
                     join(gaps, ", "));
}

}  // namespace stenciltune::core
