#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/output_files.hpp"
#include "cli/recordings.hpp"
#include "recording/recorded_text.hpp"
#include "store/exchange_names.hpp"
#include "store/winners_file.hpp"

namespace stenciltune::cli {
namespace {

namespace fs = std::filesystem;

struct SelectOptions {
  CommonOptions common;
  std::vector<std::string> names;
  std::optional<std::string> size;
  std::optional<std::string> output;
  std::optional<std::string> format;
  std::optional<std::string> config;

  void declare(const Command& command) {
    command.list("NAME", "", names, "Only these names, config files or folders (default: all)");
    command.option("--gpu", "NAME", common.gpu_name, "Only GPUs that have this in their name");
    command.option("--size", "WxH[xD]", size, "Only this size");
    common.declare_store(command);
  }
};

/// Tells the jobs that the options select.
class Selection {
 public:
  Selection(const SelectOptions& given, const Store& store)
      : gpu_(lower_case(trim(given.common.gpu_name.value_or("")))) {
    if (given.size) size_ = parse_size(*given.size);
    if (given.names.empty()) return;
    std::set<std::string> known;
    for (const auto& record : store.jobs()) known.insert(record.problem.name);
    for (const auto& name : given.names) {
      std::error_code absent;
      if (known.contains(name)) {
        names_.insert(name);
      } else if (fs::exists(name, absent)) {
        for (const auto& config : load_configs({name})) names_.insert(config.name);
      } else {
        refuse("the database has no winner named {}{}", quote(name),
               suggest(name, {known.begin(), known.end()}));
      }
    }
  }

  bool has(const JobRecord& record) const {
    return (names_.empty() || names_.contains(record.problem.name)) &&
           (!size_ || *size_ == record.job.size) &&
           lower_case(record.gpu).find(gpu_) != std::string::npos;
  }

 private:
  std::set<std::string> names_;
  std::optional<Size> size_;
  std::string gpu_;
};

struct MergeOptions {
  CommonOptions common;
  std::vector<std::string> files;
  std::optional<std::string> size;
};

std::vector<Winner> selected_winners(const SelectOptions& given) {
  const auto store = given.common.open_store(Access::read);
  const Selection selection(given, store);
  auto winners = store.winners();
  std::erase_if(winners, [&](const Winner& winner) {
    auto as_stencil = winner.record;
    if (const auto name = stencil_of_exchanges(winner.record.problem.name))
      as_stencil.problem.name = *name;
    return !selection.has(winner.record) && !selection.has(as_stencil);
  });
  sort_winners(winners);
  return winners;
}

Row row_of(const Winner& winner) {
  const auto& [record, trial] = winner;
  const auto floor_ms = record.baseline.floor_ms;
  std::vector<std::string> notes{describe(trial.configuration)};
  if (record.origin != Origin::measured) {
    notes.push_back("(" + to_string(record.origin) + ")");
  } else if (!trial.is_confirmed) {
    notes.emplace_back("(unconfirmed)");
  }
  if (record.problem.validation == Validation::none) notes.emplace_back("(NOT VALIDATED)");
  if (record.cache == Cache::warm) notes.emplace_back("(warm cache)");
  return {record.problem.name,
          record.gpu,
          to_string(record.job.size),
          std::to_string(record.job.steps),
          format_time(trial.timing.time_ms),
          floor_ms ? fmt::format("{:.0f}%", 100 * *floor_ms / trial.timing.time_ms) : "-",
          record.tuned_at.substr(0, record.tuned_at.find('T')),
          join(notes, " ")};
}

ExitStatus run_list(const SelectOptions& given) {
  const auto winners = selected_winners(given);
  if (given.common.json) {
    print_json({{"results", Json::parse(format_winners(winners)).at("winners")}});
  } else if (winners.empty()) {
    fmt::print("no results; 'tune' and 'db import' add some\n");
  } else {
    std::vector<Row> rows{{"name", "gpu", "size", "steps", "time", "of floor", "tuned", "winner"}};
    for (const auto& winner : winners) rows.push_back(row_of(winner));
    fmt::print("{}", format_table(rows));
  }
  return done;
}

void write_export(const SelectOptions& given, const std::string& text) {
  given.output ? write_file(*given.output, text) : fmt::print("{}", text);
}

void export_trials(const SelectOptions& given, ExportFormat format) {
  const auto store = given.common.open_store(Access::read);
  auto jobs = store.jobs();
  const Selection selection(given, store);
  std::erase_if(jobs, [&](const JobRecord& record) { return !selection.has(record); });
  const auto text = export_recording(store, jobs, format, given.config);
  check_outputs(given.common, {given.output});
  write_export(given, text);
}

void export_winners(const SelectOptions& given) {
  // Before the configs are read, since the baseline to replace may lie among them.
  check_outputs(given.common, {given.output});
  const auto winners = selected_winners(given);
  std::error_code absent;
  if (winners.empty() && given.output && fs::is_regular_file(*given.output, absent) &&
      !fs::is_empty(*given.output, absent))
    refuse("{}: is left as it is, since there is no winner to export; check --db", *given.output);
  write_export(given, format_winners(winners));
}

ExitStatus run_export(const SelectOptions& given) {
  const auto format = parse_export_format(given.format.value_or("winners"));
  format == ExportFormat::winners ? export_winners(given) : export_trials(given, format);
  return done;
}

ExitStatus report(const Store::Merged& merged, const MergeOptions& given) {
  if (given.common.json) {
    print_json({{"jobs", merged.jobs},
                {"changed_jobs", merged.changed_jobs},
                {"changed_trials", merged.changed_trials}});
  } else {
    fmt::print("jobs read: {}; new or updated: {}; trials new or updated: {}\n", merged.jobs,
               merged.changed_jobs, merged.changed_trials);
  }
  return done;
}

ExitStatus run_import(const MergeOptions& given) {
  if (given.files.empty()) refuse("name a file to import");
  // All are read first, so that a bad one does not even create the database.
  std::vector<Winner> winners;
  std::vector<Recording> recordings;
  for (const auto& file : given.files) {
    const auto text = read_unzipped(file);
    if (looks_like_recording(text)) {
      auto& recording =
          recordings.emplace_back(given_recording(parse_recording(text, file), given.size));
      if (recording.gpu.empty()) recording.gpu = trim(given.common.gpu_name.value_or(""));
    } else {
      for (auto& winner : parse_winners(text, file)) winners.push_back(std::move(winner));
    }
  }
  const auto merged = given.common.open_store(Access::write).merge([&](const Store::AddJob& add) {
    for (const auto& winner : winners) add(winner.record, {&winner.trial, 1});
    for (const auto& recording : recordings)
      add(recorded_job(recording, Origin::imported), recording.trials);
  });
  return report(merged, given);
}

ExitStatus run_merge(const MergeOptions& given) {
  if (given.files.empty()) refuse("name the databases to merge into the one that --db names");
  const auto target = given.common.database_path();
  // One at a time, since a fleet can leave more files than a process may hold open.
  const auto for_each_source = [&](const std::function<void(const Store&)>& work) {
    for (const auto& file : given.files) {
      std::error_code absent;
      if (!fs::exists(file, absent)) refuse("{}: no such database", printable(file));
      // A shell's *.db takes in the target, whose reading would wait for this very merge.
      if (!is_same_file(file, target)) work(Store(file, Access::read));
    }
  };
  for_each_source([](const Store& source) { source.jobs(); });
  const auto merged = given.common.open_store(Access::write).merge([&](const Store::AddJob& add) {
    for_each_source([&](const Store& source) {
      for (const auto& record : source.jobs()) add(record, source.trials(record));
    });
  });
  return report(merged, given);
}

void declare_export(const Command& db) {
  const auto command =
      db.subcommand("export", "Write the winners as sorted text, or one job's trials");
  auto& options = command.runs(run_export);
  command.option(output_flags, "FILE", options.output, "Where to write (default: standard output)");
  command.option("--format", "NAME", options.format,
                 "winners (default), or one job's trials as t4 or kernel-tuner");
  command.option("--config", "FILE", options.config,
                 "The T1 file whose kernel name and parameter order Kernel Tuner will expect");
  options.declare(command);
  command.examples({"stenciltune db export my-stencils/ -o baseline.json",
                    "stenciltune db export gaussian3 --size 1920x1080 --format t4 -o t4.json"});
}

void declare_import(const Command& db) {
  const auto command = db.subcommand("import", "Add the results in files to the database");
  auto& options = command.runs(run_import);
  command.list("FILE", "", options.files, "Winners files, Kernel Tuner caches or T4 files");
  command.option("--gpu", "NAME", options.common.gpu_name,
                 "The GPU of a cache or T4 file that names none");
  command.option("--size", "WxH[xD]", options.size,
                 "The size of a cache or T4 file that gives none");
  options.common.declare_store(command);
  command.examples({"stenciltune db import baseline.json"});
}

void declare_merge(const Command& db) {
  const auto command = db.subcommand("merge", "Add every job and trial of other databases");
  auto& options = command.runs(run_merge);
  command.list("DATABASE", "", options.files, "Databases to read");
  options.common.declare_store(command);
  command.examples({"stenciltune db merge shards/*.db --db team.db"});
}

}  // namespace

void declare_db(const Command& program) {
  const auto db = program.subcommand("db", "Manage stored results");
  db.require_subcommand();
  const auto list = db.subcommand("list", "Show each job's winner");
  list.runs(run_list).declare(list);
  declare_export(db);
  declare_import(db);
  declare_merge(db);
}

}  // namespace stenciltune::cli
