#pragma once

#include <span>
#include <vector>

#include "store/database.hpp"
#include "store/records.hpp"

namespace stenciltune::core {

/// Jobs and their trials, in a database that many processes may share.
class Store {
 public:
  Store(const Path& path, Access access) : database_(path, access) {}

  /// Adds or updates a job and some of its trials, all or nothing.
  void save(const JobRecord& record, std::span<const Trial> trials);

  /// In the order in which they were first tried.
  std::vector<Trial> trials(const JobRecord& record) const;
  /// Of each job that has a correct trial: the fastest confirmed one, or else the fastest.
  std::vector<Winner> winners(const std::optional<std::string>& problem_content = {}) const;

 private:
  Database database_;
};

}  // namespace stenciltune::core
