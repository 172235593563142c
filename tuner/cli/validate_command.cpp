#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "cli/checking_options.hpp"
#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/warnings.hpp"
#include "problem/agreed_nans.hpp"
#include "search/strategy.hpp"
#include "trial/awkward_checks.hpp"
#include "tuning/load_problem.hpp"

namespace stenciltune::cli {
namespace {

constexpr double gpu_timeout_seconds = 60;

struct ValidateFlags {
  CommonOptions common;
  CheckingOptions checking;
  std::vector<std::string> configs;
  std::optional<std::string> size;
  std::optional<std::int64_t> count;
  std::optional<std::int64_t> seed;
  std::vector<std::string> settings;
};

struct Validated {
  std::string name;
  Job job;
  std::vector<Trial> trials;
  Validation validation = Validation::exact;
  bool is_only_compiled = false;
};

/// The plain kernel, the likeliest winner, and random others; or just what `--set` describes.
Validated choose_candidates(const Problem& problem, const Gpu& gpu, const ValidateFlags& given,
                            std::size_t count) {
  Validated chosen{problem.identity().name,
                   problem.shortened(
                       problem.job(given.size ? parse_size(*given.size) : problem.sizes().front())),
                   {},
                   problem.identity().validation};
  const auto likeliest = problem.first_pick(gpu, chosen.job);
  if (!given.settings.empty()) {
    chosen.trials = {
        {problem.with_settings(likeliest, parse_settings(given.settings), gpu, chosen.job)}};
    return chosen;
  }
  const auto space = problem.space(gpu, chosen.job);
  FreshPoints points(space, given.seed.value_or(0));
  if (const auto point = space.locate(likeliest);
      point ? points.take(*point) : space.has(likeliest))
    chosen.trials.push_back({likeliest});
  // A user's own kernel has no plain one but its default, which is the likeliest.
  const bool adds_plain = chosen.validation == Validation::exact;
  while (chosen.trials.size() < std::max<std::size_t>(count - (adds_plain ? 1 : 0), 1)) {
    const auto point = points.take_random();
    if (!point) break;
    chosen.trials.push_back({space.configuration(*point)});
  }
  if (chosen.trials.empty())
    fail(ErrorKind::failed, "{}: no configuration of its space is valid", printable(chosen.name));
  if (adds_plain && chosen.trials.size() < count)
    chosen.trials.push_back({problem.plain_configuration()});
  return chosen;
}

std::vector<Compilation> compile_all(const Problem& problem, const Gpu& gpu, CompilePool& pool,
                                     const Validated& validated) {
  std::vector<Compilation> compilations;
  compilations.reserve(validated.trials.size());
  for (const auto& trial : validated.trials)
    compilations.push_back(
        pool.compile(problem.program(trial.configuration, validated.job), gpu.architecture));
  return compilations;
}

Validated validate_on_gpu(const Problem& problem, Session& session, const ValidateFlags& given) {
  auto validated = choose_candidates(problem, session.gpu(), given, given.count.value_or(32));
  const Session::Slot full_size(session, problem.workload(validated.job));
  AwkwardChecks checks(session, problem);
  const auto compilations = compile_all(problem, session.gpu(), session.pool(), validated);
  for (std::size_t i = 0; i < compilations.size(); ++i) {
    auto& trial = validated.trials[i];
    trial.verdict = checks.check_kernels(trial.configuration, compilations[i], gpu_timeout_seconds);
    if (trial.verdict.is_correct())
      trial.verdict =
          full_size.validate(compilations[i].executable(session.stop()), gpu_timeout_seconds);
  }
  return validated;
}

Validated validate_on_emulator(const Problem& problem, const ValidateFlags& given) {
  const auto gpu = given.common.gpu();
  auto validated = choose_candidates(problem, gpu, given, given.count.value_or(8));
  CompilePool pool(given.common.session_options().worker_command);
  const auto compilations = compile_all(problem, gpu, pool, validated);
  for (std::size_t i = 0; i < compilations.size(); ++i)
    validated.trials[i].verdict = compilations[i].executable(stop_on_signals()).verdict();
  // The emulator knows only as much of CUDA as the templates use.
  validated.is_only_compiled = validated.validation != Validation::exact;
  if (validated.is_only_compiled) return validated;
  const EmulatedChecks checks(problem, gpu);
  parallel_for(validated.trials.size(), [&](std::size_t i) {
    auto& trial = validated.trials[i];
    Emulator emulator({.stop = stop_on_signals()});
    if (trial.verdict.is_correct()) trial.verdict = checks.check(trial.configuration, emulator);
  });
  return validated;
}

/// Returns how many failed.
std::size_t report(const Validated& validated, const std::string& device, Json* results) {
  auto failures = Json::array();
  std::set<std::string> caveats;
  for (const auto& trial : validated.trials) {
    if (has_caveat(trial.verdict) && caveats.insert(trial.verdict.reason).second)
      warn(validated.name + ": " + trial.verdict.reason);
    if (trial.verdict.is_correct()) continue;
    const auto status = to_string(trial.verdict.status);
    failures.push_back({{"configuration", configuration_to_json(trial.configuration)},
                        {"status", status},
                        {"reason", trial.verdict.reason}});
    if (results == nullptr)
      fmt::print("{}: {}: {}\n  {}\n", printable(validated.name), status, trial.verdict.reason,
                 describe(trial.configuration));
  }
  const auto count = validated.trials.size();
  if (results != nullptr) {
    const auto validation = validated.is_only_compiled ? Validation::none : validated.validation;
    results->push_back({{"name", validated.name},
                        {"device", device},
                        {"compiled", count},
                        {"validated", validated.is_only_compiled ? 0 : count},
                        {"validation", to_string(validation)},
                        {"failures", failures}});
    return failures.size();
  }
  auto outcome = "are right on " + device;
  if (validated.validation != Validation::exact && failures.size() < count)
    outcome += ", " + in_words(validated.validation);
  if (validated.is_only_compiled)
    outcome = "compile; none was run, since your own kernel needs a GPU for that";
  fmt::print("{}: {} of {} candidates {}\n", printable(validated.name), count - failures.size(),
             count, outcome);
  return failures.size();
}

ExitStatus run_validate(const ValidateFlags& given) {
  if (given.count && *given.count < 1) refuse("--count must be at least 1");
  std::vector<std::unique_ptr<Problem>> problems;
  for (const auto& config : load_given_configs(given.configs)) {
    warn_about(config, given.size ? std::vector{*given.size} : std::vector<std::string>{});
    problems.push_back(load_problem(config, given.common.overrides(), given.checking.checking()));
  }
  const auto kind = given.common.device().kind;
  if (kind == Device::Kind::reference)
    refuse("the reference is what kernels are validated against; use --device cpu");
  std::optional<Session> session;
  if (kind == Device::Kind::gpu &&
      (given.common.device_name || (!given.common.gpu_name && has_gpu()))) {
    session.emplace(given.common.session_options());
  }
  const auto device =
      session ? session->gpu().name
              : fmt::format("the emulator, and compile for sm_{}", given.common.gpu().architecture);
  auto results = Json::array();
  std::size_t failed = 0;
  for (const auto& problem : problems) {
    const auto validated = session ? validate_on_gpu(*problem, *session, given)
                                   : validate_on_emulator(*problem, given);
    failed += report(validated, given.common.json && !session ? "cpu" : device,
                     given.common.json ? &results : nullptr);
  }
  if (given.common.json) print_json({{"results", results}});
  return failed == 0 ? done : check_failed;
}

}  // namespace

void declare_validate(const Command& program) {
  const auto command = program.subcommand(
      "validate", "Check a spread of candidates against the reference, with no timing");
  auto& options = command.runs(run_validate);
  command.list("CONFIG", "", options.configs, configs_help);
  command.option("--size", "WxH[xD]", options.size,
                 "The size whose space is sampled (default: the config's first)");
  command.option("--count", "N", options.count,
                 "Candidates for each config (default: 32 on a GPU, 8 on the emulator)");
  command.option("--seed", "N", options.seed, "Chooses the candidates (default: 0)");
  command.list("--set", "PARAM=VALUE", options.settings,
               "Check only the configuration with this value");
  options.checking.declare_tolerances(command);
  options.common.declare_gpu(command);
  options.common.declare(command);
  command.examples(
      {"stenciltune validate my-blur.json", "stenciltune validate configs/ --device cpu --gpu T4"});
}

}  // namespace stenciltune::cli
