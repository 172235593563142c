// The trials that the cost model is fitted to. Both forms read a line of JSON for each stencil.
//
//   bench_cost_trials measure SECONDS REACH < configs > trials
//   bench_cost_trials describe [NETWORK] < trials
//
// The first times kernels on the GPU. Their places in the model's order are drawn up to the count
// of candidates to the power of REACH. The second adds their features, for bench/cost_model/fit.py,
// which gives the network for registers as JSON once it has fitted that.
#include <deque>
#include <iostream>
#include <list>
#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "stencil/images.hpp"
#include "stencil/schedule/candidates.hpp"
#include "stencil/schedule/cost_model.hpp"
#include "stencil/schedule/cost_network.hpp"
#include "stencil/schedule/rules_of_thumb.hpp"
#include "stencil/schedule/starting_points.hpp"
#include "stencil/schedule/wide_features.hpp"
#include "stencil/schedule/wide_policies.hpp"
#include "stencil/stencil_problem.hpp"
#include "trial/session.hpp"

namespace stenciltune::core {
namespace {

constexpr std::size_t kernels_a_stencil = 7;
constexpr double most_compile_seconds = 2.5;
constexpr std::size_t launches_a_size = 5;

/// Without the parameters that have their defaults.
Json json_of(const Policy& policy) {
  auto json = Json::object();
  for (const auto& field : policy_fields()) {
    if (policy.*field.member != Policy{}.*field.member) json[field.name] = policy.*field.member;
  }
  return json;
}

/// Some kernels of one stencil, each timed at all its sizes.
class Sample {
 public:
  /// Draws the kernels, and starts to compile them.
  Sample(Session& session, const std::string& config, double reach)
      : session_(session),
        config_(Json::parse(config)),
        problem_(parse_config(config, "a stencil")),
        reach_(reach),
        random_(std::hash<std::string>()(config)) {
    const auto sizes = problem_.sizes();
    for (std::size_t turn = 0, kernels = 0; kernels < kernels_a_stencil && turn < 40; ++turn) {
      const auto job = problem_.job(sizes[turn % sizes.size()]);
      auto schedule = draw(job);
      if (std::ranges::count(drawn_, schedule, &Drawn::schedule) > 0) continue;
      const auto configuration = to_configuration(problem_.pipeline(), schedule, job);
      if (problem_.compile_seconds(configuration, job) > most_compile_seconds) continue;
      kernels += schedule.size();
      drawn_.push_back({std::move(schedule),
                        session.compile(problem_.program(configuration, problem_.shortened(job)))});
    }
  }

  bool is_ready() const {
    return std::ranges::all_of(drawn_, [](const Drawn& one) { return one.compilation.is_ready(); });
  }

  Json measure() {
    std::deque<Session::Slot> slots;
    for (const auto& size : problem_.sizes()) {
      slots.emplace_back(
          session_, Workload{to_string(size), buffers_for(problem_.pipeline(), problem_.stencil(),
                                                          problem_.job(size))});
    }
    auto kernels = Json::array();
    for (const auto& [schedule, compilation] : drawn_) {
      const auto binaries = compilation.executable(nullptr).binaries;
      for (int i = 0, level = 0; i < std::ssize(schedule);
           level += schedule[i++].group->level_count()) {
        auto runs = Json::array();
        for (std::size_t size = 0; size < slots.size(); ++size)
          add_runs(runs, slots[size], problem_.sizes()[size], schedule, binaries, i);
        kernels.push_back({{"level", level},
                           {"policy", json_of(schedule[i].policy)},
                           {"registers", binaries[i].resources.registers},
                           {"compile_seconds", std::round(100 * binaries[i].seconds) / 100},
                           {"runs", runs}});
      }
    }
    return {{"config", config_}, {"kernels", kernels}};
  }

 private:
  struct Drawn {
    Schedule schedule;
    Compilation compilation;
  };

  /// A random cut, which leans towards long groups.
  Schedule draw(const Job& job) {
    const auto& pipeline = problem_.pipeline();
    const int form = static_cast<int>(random_() % pipeline.form_count());
    const auto* volume = pipeline.as_volume(form);
    if (volume != nullptr && is_brief(*volume, job) && random_() % 3 != 0) {
      if (const auto policy = draw(*volume, form, true, job)) return {{volume, *policy}};
    }
    Schedule schedule;
    for (int level = 0; level < pipeline.level_count(form);) {
      const auto most = 1 + random_() % (std::size_t{3} * pipeline.level_count(form));
      const auto& group =
          pipeline.group(form, level, pipeline.longest_group(form, level, static_cast<int>(most)));
      if (const auto policy = draw(group, form, false, job_of(pipeline, form, group, job))) {
        schedule.push_back({&group, *policy});
        level += group.level_count();
      }
    }
    return schedule;
  }

  std::optional<Policy> draw(const Group& group, int form, bool spreads_rows, const Job& job) {
    constexpr std::size_t most_places = 120;
    auto& ranking = rankings_[{&group, cell_count(job.size)}];
    if (ranking.empty())
      ranking = starting_policies(group, spreads_rows, assumed_gpu(), job, most_places);
    if (ranking.empty()) return std::nullopt;
    const double place =
        std::pow(ranking.size(), std::uniform_real_distribution(0.0, reach_)(random_));
    return problem_.pipeline().in_form(ranking[static_cast<std::size_t>(place) - 1].policy, form);
  }

  /// Some of those that the model likes, more or less.
  std::vector<Policy> launches_of(const ScheduledGroup& kernel, const Job& job) {
    const auto& [group, policy] = kernel;
    const auto all = group->term ? with_each_wide_strip(policy)
                                 : with_each_launch(*group, policy, assumed_gpu(), job);
    std::multimap<double, Policy> ranked;
    for (const auto& launch : std::set(all.begin(), all.end())) {
      const double noise = std::lognormal_distribution(0.0, 0.12)(random_);
      ranked.emplace(noise * estimated_time({group, launch}, assumed_gpu(), job), launch);
    }
    std::vector<Policy> chosen;
    for (std::size_t i = 0; i * i < ranked.size() && i < launches_a_size; ++i)
      chosen.push_back(std::next(ranked.begin(), static_cast<int>(i * i))->second);
    return chosen;
  }

  void add_runs(Json& runs, const Session::Slot& slot, const Size& size, Schedule schedule,
                const std::vector<Binary>& binaries, int index) {
    constexpr double longest_microseconds = 6000;
    auto job = problem_.job(size);
    auto& kernel = schedule[index];
    // Enough passes for a small job to settle in L2.
    const double passes = std::clamp(3e8 / bytes_of_pass(*kernel.group, job), 2.0, 12.0);
    job.steps = std::min(job.steps, static_cast<int>(passes) * kernel.policy.fused_steps);
    if (estimated_time(kernel, assumed_gpu(), job) * job.steps > longest_microseconds) return;
    const auto launches = launches_of(kernel, job);
    std::vector<Executable> executables;
    for (const auto& launch : launches) {
      kernel.policy = launch;
      executables.push_back(
          Executable{binaries, launches_for(problem_.pipeline(), schedule, job, problem_.stencil())}
              .part(index));
    }
    const auto reply = slot.time(executables, {.samples = 2, .sample_ms = 0.1}, 0, 10);
    if (!reply.verdict.is_correct()) std::cerr << reply.verdict.reason << '\n';
    for (std::size_t i = 0; i < reply.timings.size(); ++i) {
      const double time = reply.timings[i].time_ms * 1e3 / job.steps / kernel.group->stencil.planes;
      runs.push_back({to_string(size), job.steps, launches[i].block_size_x,
                      launches[i].block_size_y, launches[i].strip_length,
                      std::round(1000 * time) / 1000});
    }
  }

  Session& session_;
  Json config_;
  StencilProblem problem_;
  double reach_;
  Random random_;
  std::map<std::pair<const Group*, std::int64_t>, std::vector<RankedPolicy>> rankings_;
  std::vector<Drawn> drawn_;
};

void measure(double seconds, double reach) {
  constexpr std::size_t stencils_under_way = 12;
  const Deadline deadline(seconds);
  Session session({worker_command(
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("stenciltune"))});
  std::list<Sample> samples;
  for (std::string line; !deadline.passed();) {
    while (samples.size() < stencils_under_way && std::getline(std::cin, line)) {
      try {
        samples.emplace_back(session, line, reach);
      } catch (const Error& error) {
        std::cerr << error.what() << '\n';
      }
    }
    if (samples.empty()) return;
    const auto ready = std::ranges::find_if(samples, &Sample::is_ready);
    if (ready == samples.end()) {
      std::this_thread::sleep_for(Deadline::poll_interval);
      continue;
    }
    std::cout << ready->measure() << '\n' << std::flush;
    samples.erase(ready);
  }
}

Json described(const Guess& guess, const Json& measured) {
  return {{"parts", guess.parts}, {"features", guess.features}, {"measured", measured}};
}

Json described(const StencilProblem& problem, const Json& kernel,
               const std::optional<CostNetwork>& registers) {
  const auto& pipeline = problem.pipeline();
  auto policy = to_policy(configuration_from_json(kernel.at("policy")));
  const int form = pipeline.form_of(policy);
  const auto& group = policy.spread_rows != 0
                          ? *pipeline.as_volume(form)
                          : pipeline.group(form, kernel.at("level"), policy.fused_levels);
  const auto times = [&](const auto& guess_for) {
    auto all = Json::array();
    for (const auto& run : kernel.at("runs")) {
      auto job = problem.job(parse_size(run[0].get<std::string>()));
      job.steps = run[1];
      policy.block_size_x = run[2];
      policy.block_size_y = run[3];
      policy.strip_length = run[4];
      all.push_back(described(guess_for(job_of(pipeline, form, group, job)), run[5]));
      // The same for all trials that do the same work.
      all.back()["job"] = Json{run[0], form, kernel.at("level"), policy.fused_levels}.dump();
    }
    return all;
  };
  const auto& gpu = assumed_gpu();
  if (group.term)
    return {{"wide_time",
             times([&](const Job& job) { return wide_time_guess(group, policy, gpu, job); })}};
  const KernelFeatures features(group, policy);
  const double likely_registers = std::min<double>(
      registers ? registers->corrected(features.registers()) : HUGE_VAL, most_registers(policy));
  return {{"registers", Json::array({described(features.registers(), kernel.at("registers"))})},
          {"compile_seconds",
           Json::array({described(features.compile_seconds(), kernel.at("compile_seconds"))})},
          {"time", times([&](const Job& job) {
             return features.time(policy, likely_registers, gpu, job);
           })}};
}

void describe(const std::optional<CostNetwork>& registers) {
  for (std::string line; std::getline(std::cin, line);) {
    const auto trials = Json::parse(line);
    const StencilProblem problem(parse_config(trials.at("config").dump(), "a stencil"));
    auto kernels = Json::array();
    for (const auto& kernel : trials.at("kernels"))
      kernels.push_back(described(problem, kernel, registers));
    std::cout << kernels << '\n';
  }
}

}  // namespace
}  // namespace stenciltune::core

int main(int count, char** words) try {
  using namespace stenciltune::core;
  const std::vector<std::string> given(words + 1, words + count);
  if (given.size() == 3 && given[0] == "measure") {
    measure(std::stod(given[1]), std::stod(given[2]));
  } else if (given.size() == 2 && given[0] == "describe") {
    describe(CostNetwork(Json::parse(given[1])));
  } else if (given.size() == 1 && given[0] == "describe") {
    describe(std::nullopt);
  } else {
    refuse("usage: bench_cost_trials measure SECONDS REACH | describe [NETWORK]");
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
