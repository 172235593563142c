#include "recording/write_recording.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/text.hpp"
#include "recording/failure_names.hpp"
#include "space/read_space.hpp"

namespace stenciltune::core {
namespace {

/// A failure that came from a recording keeps the name that it had there.
const FailureName& name_of(const Verdict& verdict) {
  const auto* own = std::find_if(failure_names.begin(), failure_names.end(), [&](const auto& row) {
    return row.status == verdict.status && row.t4 == verdict.reason;
  });
  if (own != failure_names.end()) return *own;
  return *std::find_if(failure_names.begin(), failure_names.end(),
                       [&](const auto& row) { return row.status == verdict.status; });
}

Json json_of(const ParameterValue& value) {
  return std::visit([](const auto& held) { return Json(held); }, value);
}

/// As Python's `str` writes it.
std::string python_text(const ParameterValue& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "True" : "False";
  return std::holds_alternative<double>(value) ? to_text(json_of(value)) : to_string(value);
}

/// Python's `fromisoformat` takes a Z only from 3.11 on.
std::string timestamp_of(const Trial& trial, const JobRecord& record) {
  return replace_all(trial.tried_at.empty() ? record.tuned_at : trial.tried_at, "Z", "+00:00");
}

std::string label_members(const JobRecord& record, const KernelLabels& labels) {
  auto members =
      fmt::format(R"("device_name": {}, "kernel_name": {}, "problem_size": {}, "origin": "{}")",
                  to_text(record.gpu), to_text(labels.name), to_text(labels.problem_size),
                  to_string(record.origin));
  if (record.origin == Origin::measured)
    members += fmt::format(R"(, "validation": "{}")", to_string(record.problem.validation));
  return members;
}

Json t4_entry(const Trial& trial, const JobRecord& record) {
  const bool is_correct = trial.verdict.is_correct();
  Json entry{{"timestamp", timestamp_of(trial, record)},
             {"configuration", configuration_to_json(trial.configuration)},
             {"times", {{"runtimes", Json::array()}}},
             {"invalidity", is_correct ? "correct" : name_of(trial.verdict).t4},
             {"correctness", is_correct ? 1 : 0},
             {"measurements", Json::array()},
             {"objectives", Json::array({"time"})}};
  if (is_correct) {
    entry["times"]["runtimes"].push_back(trial.timing.time_ms);
    entry["measurements"].push_back(
        {{"name", "time"}, {"value", trial.timing.time_ms}, {"unit", "ms"}});
  }
  return entry;
}

Json cache_entry(const Trial& trial, const JobRecord& record) {
  // Kernel Tuner needs these of every entry. The store does not keep them.
  Json entry{{"compile_time", 0},   {"verification_time", 0},
             {"benchmark_time", 0}, {"strategy_time", 0},
             {"framework_time", 0}, {"timestamp", timestamp_of(trial, record)}};
  if (trial.verdict.is_correct()) {
    entry["time"] = trial.timing.time_ms;
    entry["times"].push_back(trial.timing.time_ms);
  } else {
    entry["time"] = name_of(trial.verdict).kernel_tuner;
    entry["__error__"] = name_of(trial.verdict).kernel_tuner;
  }
  for (const auto& [name, value] : trial.configuration) {
    if (entry.contains(name))
      refuse("a Kernel Tuner cache cannot hold a parameter named {}; use --format t4", quote(name));
    entry[name] = json_of(value);
  }
  return entry;
}

}  // namespace

KernelLabels stored_labels(const JobRecord& record, const std::vector<Trial>& trials) {
  const auto& size = record.job.size;
  KernelLabels labels{record.problem.name, {size.width, size.height, size.depth}, {}};
  while (labels.problem_size.size() > 1 && labels.problem_size.back() == 1)
    labels.problem_size.pop_back();
  // The latest, since a kernel's parameters can change between runs.
  for (const auto& [name, value] : trials.back().configuration)
    labels.parameter_names.push_back(name);
  return labels;
}

void relabel(KernelLabels& labels, const Config& config) {
  if (const auto kernel = config.root().find("KernelSpecification")) {
    if (const auto name = kernel->find("KernelName")) labels.name = name->text();
    const auto dimensions = kernel->items_at("ProblemSize").size();
    labels.problem_size.resize(std::max(labels.problem_size.size(), dimensions), 1);
  }
  auto& names = labels.parameter_names;
  auto unplaced = names.begin();
  for (const auto& field : listed_parameters(config)) {
    const auto name = read_parameter(field).name;
    const auto found = std::find(unplaced, names.end(), name);
    if (found == names.end())
      field.at("Name").reject("the stored results have no parameter " + quote(name));
    std::rotate(unplaced++, found, found + 1);
  }
}

std::string format_t4(const JobRecord& record, const std::vector<Trial>& trials,
                      const KernelLabels& labels) {
  std::vector<std::string> lines(trials.size());
  std::transform(trials.begin(), trials.end(), lines.begin(),
                 [&](const Trial& trial) { return to_text(t4_entry(trial, record)); });
  return fmt::format(
      "{{\"schema_version\": \"1.0.0\",\n\"metadata\": {{\"timeunit\": \"milliseconds\", {}}},\n"
      "\"results\": [\n{}\n]}}\n",
      label_members(record, labels), join(lines, ",\n"));
}

std::string format_kernel_tuner_cache(const JobRecord& record, const std::vector<Trial>& trials,
                                      const KernelLabels& labels) {
  const auto& names = labels.parameter_names;
  std::vector<std::set<ParameterValue>> values(names.size());
  std::vector<std::string> lines;
  for (const auto& trial : trials) {
    std::vector<std::string> key;
    for (std::size_t i = 0; i < names.size(); ++i) {
      const auto& value = trial.configuration.at(names[i]);
      values[i].insert(value);
      key.push_back(python_text(value));
    }
    lines.push_back(
        fmt::format("{}: {}", to_text(join(key, ",")), to_text(cache_entry(trial, record))));
  }
  std::vector<std::string> lists;
  for (std::size_t i = 0; i < names.size(); ++i) {
    auto list = Json::array();
    for (const auto& value : values[i]) list.push_back(json_of(value));
    lists.push_back(fmt::format("{}: {}", to_text(names[i]), to_text(list)));
  }
  // Kernel Tuner knows a whole cache by its last three characters, and cuts them off to add to it.
  return fmt::format(
      "{{{},\n\"tune_params_keys\": {},\n\"tune_params\": {{{}}},\n\"objective\": \"time\",\n"
      "\"cache\": {{\n{}}}\n}}\n",
      label_members(record, labels), to_text(names), join(lists, ", "), join(lines, ",\n"));
}

}  // namespace stenciltune::core
