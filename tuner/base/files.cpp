#include "base/files.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "base/error.hpp"
#include "base/read_log.hpp"

namespace stenciltune::core {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

Path xdg_folder(const char* variable, const char* under_home) {
  if (const auto folder = environment_variable(variable)) return Path(*folder) / "stenciltune";
  return Path(environment_variable("HOME").value_or(".")) / under_home / "stenciltune";
}

bool write_whole(const Path& path, std::string_view bytes) {
  const File file(std::fopen(path.c_str(), "wbe"));
  return file && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
         std::fflush(file.get()) == 0;
}

}  // namespace

std::string read_file(const Path& path, std::uint64_t max_bytes) {
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file) refuse("{}: cannot be read: {}", path.string(), std::strerror(errno));
  log_read(path);
  std::error_code not_regular;
  const auto size = fs::file_size(path, not_regular);
  bool too_long = !not_regular && size > max_bytes;
  std::string bytes;
  if (!not_regular && !too_long) bytes.reserve(size);
  std::array<char, 65536> block{};
  while (!too_long) {
    const auto count = std::fread(block.data(), 1, block.size(), file.get());
    if (count == 0) break;
    bytes.append(block.data(), count);
    too_long = bytes.size() > max_bytes;
  }
  if (too_long) refuse("{}: is larger than the limit of {} MiB", path.string(), max_bytes >> 20);
  if (std::ferror(file.get()) != 0) {
    refuse("{}: cannot be read: {}", path.string(), std::strerror(errno));
  }
  return bytes;
}

void write_file(const Path& path, std::string_view bytes) {
  std::error_code error;
  const auto status = fs::status(path, error);
  if (fs::exists(status) && !fs::is_regular_file(status)) {  // A pipe or device is not replaced.
    if (write_whole(path, bytes)) return;
    refuse("{}: cannot be written: {}", path.string(), std::strerror(errno));
  }
  const auto target = fs::exists(status) ? fs::canonical(path) : path;
  const Path draft = fmt::format("{}.{}.tmp", target.string(), syscall(SYS_gettid));
  if (write_whole(draft, bytes)) {
    if (fs::exists(status)) fs::permissions(draft, status.permissions(), error);
    if (std::rename(draft.c_str(), target.c_str()) == 0) return;
  }
  const int cause = errno;
  fs::remove(draft, error);
  refuse("{}: cannot be written: {}", path.string(), std::strerror(cause));
}

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

Path data_folder() { return xdg_folder("XDG_DATA_HOME", ".local/share"); }
Path cache_folder() { return xdg_folder("XDG_CACHE_HOME", ".cache"); }

TemporaryFolder::TemporaryFolder() {
  auto name = (fs::temp_directory_path() / "stenciltune-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) {
    fail(ErrorKind::failed, "{}: cannot be created: {}", name, std::strerror(errno));
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace stenciltune::core
