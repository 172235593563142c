#pragma once

#include <span>
#include <vector>

#include "store/database.hpp"
#include "store/records.hpp"

namespace stenciltune::core {

/// Just enough of one GPU's jobs to tell which are near another job.
struct GpuJobs {
  struct Entry {
    std::int64_t id;
    Job job;
    Cache cache;
  };
  std::string gpu;
  int architecture;
  std::vector<Entry> jobs;
};

/// Jobs and their trials, in a database that many processes may share.
class Store {
 public:
  Store(const Path& path, Access access) : database_(path, access) {}

  /// Adds or updates a job and some of its trials, all or nothing.
  void save(const JobRecord& record, std::span<const Trial> trials);

  using AddJob = std::function<void(const JobRecord&, std::span<const Trial>)>;
  struct Merged {
    std::int64_t jobs = 0;
    std::int64_t changed_jobs = 0;
    std::int64_t changed_trials = 0;
  };
  /// Takes in the jobs that `add_all` passes on, all or nothing. Of two records of one job or one
  /// trial the later stays, so neither the order of merging nor a repeat makes a difference.
  Merged merge(const std::function<void(const AddJob&)>& add_all);

  /// By name, GPU and size.
  std::vector<JobRecord> jobs() const;
  /// In the order in which they were first tried.
  std::vector<Trial> trials(const JobRecord& record) const;
  /// Of each job that has a correct trial: the last confirmed one, or else the fastest.
  std::vector<Winner> winners(const std::optional<std::string>& problem_content = {}) const;
  /// A problem's jobs, which is much less to read than its winners, and the winner of one of them.
  std::vector<GpuJobs> outline(const std::string& problem_content) const;
  std::optional<Winner> winner(std::int64_t id) const;

 private:
  Database database_;
};

}  // namespace stenciltune::core
