#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace stenciltune::core {

using Path = std::filesystem::path;

/// The file's bytes. One longer than `max_bytes` is refused.
std::string read_file(const Path& path, std::uint64_t max_bytes);

/// Replaces the file in one step, so that a failure leaves the old one whole.
void write_file(const Path& path, std::string_view bytes);

/// An environment variable's value, unless it is unset or empty.
std::optional<std::string> environment_variable(const char* name);

/// stenciltune's folders under XDG_DATA_HOME and XDG_CACHE_HOME. They need not exist.
Path data_folder();
Path cache_folder();

/// A private folder that goes away with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const Path& path() const { return path_; }

 private:
  Path path_;
};

}  // namespace stenciltune::core
