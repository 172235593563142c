#pragma once

#include <SQLiteCpp/Database.h>

#include <functional>
#include <memory>

#include "base/files.hpp"

namespace stenciltune::core {

enum class Access {
  read,  ///< A file that does not exist reads as empty, and is not created.
  write,
};

/// A stenciltune database file at the current schema version. One that is foreign, corrupt or
/// newer is refused and left as it is.
class Database {
 public:
  Database(Path path, Access access);

  /// Each turns SQLite's errors into ones that name the file and the cause.
  void read(const std::function<void(SQLite::Database&)>& work) const;
  /// All or nothing. Waits for other writers.
  void write(const std::function<void(SQLite::Database&)>& work);

 private:
  void open(Access access);
  /// 0 for a database with nothing in it.
  int checked_version() const;
  void migrate();

  Path path_;
  std::unique_ptr<SQLite::Database> connection_;
};

/// `STENCILTUNE_DB`, or else a file in the XDG data folder.
Path default_database_path();

}  // namespace stenciltune::core
