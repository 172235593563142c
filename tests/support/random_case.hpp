#pragma once

#include <memory>

#include "stencil/stencil_problem.hpp"
#include "support/dice.hpp"

namespace stenciltune::core {

/// A random stencil, configuration and jobs. The same seed gives the same case.
struct RandomCase {
  std::string description;
  std::shared_ptr<const StencilProblem> problem;
  Configuration configuration;
  Schedule schedule;
  std::vector<Job> jobs;  ///< The same kernels serve them all.
  std::string config = {};
};

/// Some groups get a policy of their own, and so the cut is uneven.
Schedule random_schedule(Dice& dice, const Pipeline& pipeline, const Job& job);

/// One seed in eight gives the default configuration and one fused steps in 3D, two in five a
/// program of stages, half images of different shapes, one in sixteen wide windows and one a
/// shared queue.
RandomCase random_case(std::uint64_t seed);
inline std::uint64_t seed_of_wide_case(std::uint64_t index) { return 16 * index + 11; }
inline std::uint64_t seed_of_fused_3d_case(std::uint64_t index) { return 8 * index + 6; }

/// Evaluates the forms of the case's configuration, as it is and for another size, the default one
/// and the plain one, with no compiler. Empty if they are right.
std::string fault_in_forms(const RandomCase& tested, std::uint64_t seed);
inline constexpr int cases_of_forms = 2000;

/// The seeds that a property test covers: `count` of them from 0, unless STENCILTUNE_CASES and
/// STENCILTUNE_FIRST_SEED say otherwise.
std::vector<std::uint64_t> case_seeds(int count);

}  // namespace stenciltune::core
