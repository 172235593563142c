#include "cli/gpu_tasks.hpp"

#include <deque>
#include <mutex>

#include "base/text.hpp"
#include "cli/output.hpp"
#include "cli/tune_summary.hpp"
#include "cuda/device.hpp"
#include "tuning/fleet.hpp"

namespace stenciltune::cli {
namespace {

std::vector<std::string> device_names(const CommonOptions& common) {
  const auto given = lower_case(trim(common.device_name.value_or("0")));
  if (given != "all") return split(given, ',');
  std::vector<std::string> names(std::max(gpu_count(), 1));  // Opening one says why there is none.
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = std::to_string(i);
  return names;
}

/// For each GPU, with its share of the compilers.
std::vector<SessionOptions> options_for_each(CommonOptions common) {
  const auto names = device_names(common);
  std::vector<SessionOptions> all;
  for (const auto& name : names) {
    common.device_name = name;
    if (common.device().kind != Device::Kind::gpu) {
      refuse(
          "tuning needs a GPU: the emulator and the reference give no times; 'validate' runs on "
          "them");
    }
    auto options = common.session_options();
    for (const auto& other : all) {
      if (other.device == options.device) refuse("--device names GPU {} twice", options.device);
    }
    options.compilers = divide_up(options.compilers, static_cast<int>(names.size()));
    all.push_back(std::move(options));
  }
  return all;
}

/// A job that cannot be tuned ends with no winner and its cause, so that the others still run.
Tuned tune_or_explain(Session& session, Store& store, const Task& task) {
  try {
    return tune(session, store, *task.problem, task.job, task.options);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::failed) throw;
    return {.record = {task.problem->identity(), session.gpu().name, task.job, task.options.cache},
            .warnings = {error.what()}};
  }
}

}  // namespace

std::vector<Tuned> tune_on_gpus(const std::vector<Task>& tasks, const CommonOptions& common) {
  std::deque<Session> sessions;
  std::vector<std::string> models;
  for (const auto& options : options_for_each(common))
    models.push_back(sessions.emplace_back(options).gpu().name);
  for (const auto& task : tasks) {
    const auto workload = task.problem->workload(task.problem->shortened(task.job));
    for (const auto& session : sessions) session.check_fits(workload);
  }
  std::deque<Store> stores;  // A connection serves one thread.
  while (stores.size() < sessions.size()) stores.push_back(common.open_store(Access::write));

  std::mutex mutex;
  ProgressLine line;
  std::map<std::pair<std::string, std::size_t>, Tuned> finished;
  share_among_gpus(models, tasks.size(), [&](std::size_t gpu, std::size_t index) {
    auto task = tasks[index];
    task.options.on_progress = [&](const Tuned& tuned) {
      const std::lock_guard lock(mutex);
      line.show(progress_text(tuned));
    };
    const auto tuned = tune_or_explain(sessions[gpu], stores[gpu], task);
    const std::lock_guard lock(mutex);
    finished.emplace(std::pair(models[gpu], index), tuned);
    return !tuned.was_interrupted;
  });
  std::vector<Tuned> results;
  results.reserve(finished.size());
  for (auto& [key, tuned] : finished) results.push_back(std::move(tuned));
  return results;
}

}  // namespace stenciltune::cli
