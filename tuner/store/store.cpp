#include "store/store.hpp"

#include <SQLiteCpp/Statement.h>

#include <nlohmann/json.hpp>

namespace stenciltune::core {
namespace {

using SQLite::Statement;

const std::string job_key =
    "problem, gpu, width, height, depth, steps, alignment, cache, code_version, nvrtc_version, "
    "origin";
const std::string job_id =
    "(SELECT id FROM jobs WHERE (" + job_key + ") = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?))";

/// Binds values to a statement's parameters, one after another.
class Binder {
 public:
  explicit Binder(Statement& statement) : statement_(statement) { statement.reset(); }

  template <class... Values>
  Binder& operator()(const Values&... values) {
    (put(values), ...);
    return *this;
  }

  Binder& key(const JobRecord& r) {
    return (*this)(r.problem.content, r.gpu, r.job.size.width, r.job.size.height, r.job.size.depth,
                   r.job.steps, r.job.alignment, to_string(r.cache), r.problem.code_version,
                   r.nvrtc_version, to_string(r.origin));
  }

 private:
  template <class Value>
  void put(const Value& value) {
    statement_.bind(++index_, value);
  }
  template <class Value>
  void put(const std::optional<Value>& value) {
    value ? put(*value) : statement_.bind(++index_);
  }

  Statement& statement_;
  int index_ = 0;
};

template <class Number>
std::optional<Number> optional_column(const Statement& row, const char* name) {
  const auto column = row.getColumn(name);
  return column.isNull() ? std::nullopt : std::optional(static_cast<Number>(column.getDouble()));
}

JobRecord job_in(const Statement& row) {
  const auto text = [&](const char* name) { return row.getColumn(name).getString(); };
  const auto integer = [&](const char* name) { return row.getColumn(name).getInt(); };
  return {{text("name"), text("problem"), text("code_version")},
          text("gpu"),
          {{integer("width"), integer("height"), integer("depth")},
           integer("steps"),
           integer("alignment")},
          parse_cache(text("cache")),
          text("nvrtc_version"),
          integer("architecture"),
          integer("driver_version"),
          optional_column<std::int64_t>(row, "bytes"),
          {optional_column<double>(row, "copy_ms"), optional_column<double>(row, "floor_ms"),
           optional_column<double>(row, "plain_ms")},
          text("tuned_at"),
          parse_origin(text("origin"))};
}

Trial trial_in(const Statement& row) {
  const auto text = [&](const char* name) { return row.getColumn(name).getString(); };
  const auto integer = [&](const char* name) { return row.getColumn(name).getInt(); };
  return {configuration_from_json(parse_json(text("configuration"), "a stored configuration")),
          {parse_status(text("status")), text("reason")},
          {row.getColumn("time_ms").getDouble(), row.getColumn("spread").getDouble()},
          {integer("registers"), integer("spill_bytes"), integer("shared_bytes")},
          text("code_hash"),
          integer("confirmed") != 0};
}

void save_job(SQLite::Database& db, const JobRecord& r) {
  Statement upsert(
      db, "INSERT INTO jobs (" + job_key + R"(, name, architecture, driver_version, bytes, copy_ms,
                         floor_ms, plain_ms, tuned_at)
                       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19)
                       ON CONFLICT DO UPDATE SET (name, architecture, driver_version, bytes, copy_ms,
                         floor_ms, plain_ms, tuned_at) = (?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19))");
  Binder(upsert).key(r)(r.problem.name, r.architecture, r.driver_version, r.bytes,
                        r.baseline.copy_ms, r.baseline.floor_ms, r.baseline.plain_ms, r.tuned_at);
  upsert.exec();
}

void save_trials(SQLite::Database& db, const JobRecord& record, std::span<const Trial> trials) {
  Statement upsert(
      db, R"(INSERT INTO trials (job, configuration, status, reason, time_ms, spread, registers,
                            spill_bytes, shared_bytes, code_hash, confirmed)
                          VALUES ()" +
              job_id + R"(, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19, ?20, ?21)
                          ON CONFLICT DO UPDATE SET (status, reason, time_ms, spread, registers, spill_bytes,
                            shared_bytes, code_hash, confirmed) = (?13, ?14, ?15, ?16, ?17, ?18, ?19, ?20, ?21))");
  for (const auto& trial : trials) {
    const auto if_correct = [&](double value) {
      return trial.verdict.is_correct() ? std::optional(value) : std::nullopt;
    };
    Binder(upsert).key(record)(
        to_text(configuration_to_json(trial.configuration)), to_string(trial.verdict.status),
        trial.verdict.reason, if_correct(trial.timing.time_ms), if_correct(trial.timing.spread),
        trial.resources.registers, trial.resources.spill_bytes, trial.resources.shared_bytes,
        trial.code_hash, trial.is_confirmed ? 1 : 0);
    upsert.exec();
  }
}

}  // namespace

void Store::save(const JobRecord& record, std::span<const Trial> trials) {
  database_.write([&](SQLite::Database& db) {
    save_job(db, record);
    save_trials(db, record, trials);
  });
}

std::vector<Trial> Store::trials(const JobRecord& record) const {
  std::vector<Trial> found;
  database_.read([&](SQLite::Database& db) {
    Statement query(db, "SELECT * FROM trials WHERE job = " + job_id + " ORDER BY id");
    Binder(query).key(record);
    while (query.executeStep()) found.push_back(trial_in(query));
  });
  return found;
}

std::vector<Winner> Store::winners(const std::optional<std::string>& problem_content) const {
  std::vector<Winner> found;
  database_.read([&](SQLite::Database& db) {
    Statement query(db, std::string(R"(SELECT * FROM jobs JOIN trials ON trials.id = (
                                         SELECT id FROM trials WHERE job = jobs.id AND status = 'correct'
                                         ORDER BY confirmed DESC, time_ms LIMIT 1))") +
                            (problem_content ? " WHERE problem = ?" : ""));
    if (problem_content) query.bind(1, *problem_content);
    while (query.executeStep()) found.push_back({job_in(query), trial_in(query)});
  });
  return found;
}

}  // namespace stenciltune::core
