#pragma once

#include "config/config.hpp"
#include "store/records.hpp"
#include "t1/checking.hpp"

namespace stenciltune::core {

/// Finds the rows that a baseline lacks for one config.
class ConfigRows {
 public:
  /// `sizes` are those that should have a row. None stands for the config's own.
  ConfigRows(const Config& config, const Checking& checking, std::vector<Size> sizes);

  /// Configs that differ only in name or argument values are one job, which is stored under one
  /// name. This copies such rows under the config's own.
  void add_twins(std::vector<Winner>& rows) const;
  /// Adds stored winners on a GPU: all of a config that has no row there, else those of its sizes.
  void add_tuned(std::vector<Winner>& rows, const std::vector<Winner>& stored,
                 const std::string& gpu) const;
  /// Names the sizes that have no row, if others have one.
  std::optional<std::string> note_on_gaps(const std::vector<Winner>& rows) const;

 private:
  bool has_its_name(const JobRecord& record) const { return record.problem.name == identity_.name; }
  bool is_twin(const JobRecord& record) const;
  void add_if_lacking(std::vector<Winner>& rows, const std::vector<Winner>& offered) const;

  ProblemIdentity identity_;
  int steps_ = 1;
  std::vector<Size> sizes_;
};

}  // namespace stenciltune::core
