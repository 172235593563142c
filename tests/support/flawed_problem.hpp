#pragma once

#include "problem/problem.hpp"

namespace stenciltune::core {

/// A small kernel that computes `dst = 2 * src + 1` and counts its runs in `tally`, in place. Its
/// parameter `flaw` breaks it, and `passes` repeats its launch. A flawed candidate makes one pass
/// and a right one at least two, so every flawed candidate would win if it were let through.
class FlawedProblem : public Problem {
 public:
  /// Each of `flaws` is a name from the kernel's `Flaw`.
  FlawedProblem(std::vector<std::string> flaws, int right_candidates)
      : flaws_(std::move(flaws)), right_candidates_(right_candidates) {}

  static Configuration candidate(const std::string& flaw, std::int64_t passes = 1) {
    return {{"flaw", flaw}, {"passes", passes}};
  }

  ProblemIdentity identity() const override { return {"flawed", "flawed", "1"}; }
  std::vector<Size> sizes() const override { return {{4096, 1024}}; }
  Job job(const Size& size) const override { return {size}; }
  std::vector<Job> awkward_jobs() const override { return {{{512}}, {{301}}}; }

  Space space(const Gpu& gpu, const Job& job) const override;
  std::vector<Configuration> starting_points(const Gpu&, const Job&) const override {
    return {plain_configuration()};
  }
  Configuration plain_configuration() const override { return candidate("none", 4); }
  Configuration fitted(const Configuration& configuration, const Gpu&, const Job&) const override {
    return configuration;
  }
  Configuration with_settings(const Configuration&, const Configuration& settings, const Gpu&,
                              const Job&) const override {
    return settings;
  }

  Program program(const Configuration& configuration, const Job& job) const override;
  /// A job of one row says what it expects; a larger one has the plain kernel as its reference.
  Workload workload(const Job& job) const override;
  std::optional<Cost> cost(const Job& job) const override;

 private:
  std::vector<std::string> flaws_;
  int right_candidates_;
};

}  // namespace stenciltune::core
