#pragma once

#include <memory>

#include "problem/problem.hpp"
#include "stencil/model/read_stencil.hpp"
#include "stencil/schedule/schedule.hpp"

namespace stenciltune::core {

/// A stencil, as something to tune.
class StencilProblem : public Problem {
 public:
  explicit StencilProblem(Config config, const Overrides& overrides = {});

  const Stencil& stencil() const { return pipeline_->stencil(); }
  const Pipeline& pipeline() const { return *pipeline_; }
  /// The kernels that a configuration runs for a job.
  Schedule schedule(const Configuration& configuration, const Job& job) const {
    return schedule_for(*pipeline_, to_wishes(configuration), job);
  }

  ProblemIdentity identity() const override { return identity_; }
  std::vector<Size> sizes() const override;
  Job job(const Size& size) const override;
  Job shortened(const Job& job) const override;
  int steps_at_once(const Configuration& configuration, const Job& job) const override {
    return schedule(configuration, job).front().policy.fused_steps;
  }
  std::vector<Job> awkward_jobs() const override;

  Space space(const Gpu& gpu, const Job& job) const override;
  std::vector<Configuration> starting_points(const Gpu& gpu, const Job& job) const override;
  Configuration first_pick(const Gpu& gpu, const Job& job) const override;
  Configuration plain_configuration() const override;
  bool can_borrow(const Configuration& configuration, const Gpu& gpu,
                  const Job& job) const override;
  Configuration rescaled(const Configuration& winner, const Job& tuned, const Gpu& gpu,
                         const Job& job) const override;
  std::optional<Configuration> combined(const std::vector<KernelTimes>& timed,
                                        const Job& job) const override;
  Configuration fitted(const Configuration& configuration, const Gpu& gpu,
                       const Job& job) const override;
  Configuration with_settings(const Configuration& base, const Configuration& settings,
                              const Gpu& gpu, const Job& job) const override;

  Program program(const Configuration& configuration, const Job& job) const override;
  double compile_seconds(const Configuration& configuration, const Job& job) const override;
  std::string source_hash(const Configuration& configuration, const Job& job) const override;
  Workload workload(const Job& job) const override;
  std::optional<Cost> cost(const Job& job) const override;

 private:
  Config config_;
  std::shared_ptr<const Pipeline> pipeline_;
  ProblemIdentity identity_;
};

}  // namespace stenciltune::core
