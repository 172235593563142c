#pragma once

#include <optional>
#include <string>

#include "problem/problem.hpp"
#include "trial/trial.hpp"

namespace stenciltune::core {

/// Where a job's times come from: stenciltune's own trials, or else a recording.
enum class Origin { measured, replayed, imported };
std::string to_string(Origin origin);
Origin parse_origin(std::string_view name);

/// A job as it is stored. db/migrations describes each member.
struct JobRecord {
  ProblemIdentity problem;
  std::string gpu;
  Job job;
  Cache cache = Cache::cold;
  std::string nvrtc_version = {};
  int architecture = 0;
  int driver_version = 0;
  std::optional<std::int64_t> bytes = {};
  Baseline baseline = {};
  std::string tuned_at = {};
  Origin origin = Origin::measured;
};

/// Whether the store keeps them as one.
bool is_same_job(const JobRecord& a, const JobRecord& b);

struct Winner {
  JobRecord record;
  Trial trial;
};

/// The present moment, as `tuned_at` has it.
std::string current_time();

}  // namespace stenciltune::core
