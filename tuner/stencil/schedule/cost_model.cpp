#include "stencil/schedule/cost_model.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/embedded.hpp"
#include "stencil/schedule/cost_network.hpp"
#include "stencil/schedule/rules_of_thumb.hpp"
#include "stencil/schedule/wide_features.hpp"

namespace stenciltune::core {
namespace {

struct Networks {
  CostNetwork registers;
  CostNetwork compile_seconds;
  CostNetwork time;
  CostNetwork wide_time;
};

const Networks& networks() {
  static const auto all = [] {
    const auto weights = Json::parse(embedded_text("db/cost_model.json"));
    return Networks{CostNetwork(weights.at("registers")),
                    CostNetwork(weights.at("compile_seconds")), CostNetwork(weights.at("time")),
                    CostNetwork(weights.at("wide_time"))};
  }();
  return all;
}

/// The trials have no plain kernel, in which each read has code of its own for the border.
double plain_compile_seconds(const Group& group) {
  constexpr double least_seconds = 0.15;
  constexpr double operations_a_second = 2000;
  constexpr double reads_a_second = 200;
  const double bulk = static_cast<double>(count_reads(group)) / reads_a_second;
  return least_seconds + group.direct.operations / operations_a_second + bulk + bulk * bulk;
}

}  // namespace

KernelCost::KernelCost(const Group& group, const Policy& policy)
    : features_(group, policy),
      registers_(std::min<double>(networks().registers.corrected(features_.registers()),
                                  most_registers(policy))) {}

double KernelCost::compile_seconds() const {
  return networks().compile_seconds.corrected(features_.compile_seconds());
}

double KernelCost::time(const Policy& launch, const Gpu& gpu, const Job& job) const {
  return networks().time.corrected(features_.time(launch, registers_, gpu, job));
}

double estimated_time(const ScheduledGroup& kernel, const Gpu& gpu, const Job& job) {
  const auto& [group, policy] = kernel;
  if (!group->term) return KernelCost(*group, policy).time(policy, gpu, job);
  return networks().wide_time.corrected(wide_time_guess(*group, policy, gpu, job));
}

double estimated_compile_seconds(const ScheduledGroup& kernel) {
  const auto& [group, policy] = kernel;
  if (group->term) return wide_compile_seconds(*group, policy);
  if (policy.use_registers == 0) return plain_compile_seconds(*group);
  return KernelCost(*group, policy).compile_seconds();
}

}  // namespace stenciltune::core
