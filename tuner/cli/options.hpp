#pragma once

#include "cli/command.hpp"
#include "cuda/device.hpp"
#include "stencil/model/read_stencil.hpp"
#include "store/store.hpp"
#include "trial/session.hpp"

namespace stenciltune::cli {

using namespace core;

struct Device {
  enum class Kind { gpu, emulator, reference };
  Kind kind = Kind::gpu;
  int ordinal = 0;
};

/// The flags that the subcommands share.
struct CommonOptions {
  std::optional<std::string> database;
  bool json = false;
  std::optional<std::string> device_name;
  std::optional<std::string> gpu_name;
  std::optional<std::int64_t> channels;
  std::optional<std::int64_t> steps;
  std::optional<std::int64_t> first_step;
  std::vector<std::string> arguments;
  std::optional<std::string> cache_name;

  /// `--db` and `--json`.
  void declare_store(const Command& command);
  /// Those, and the flags that choose a device and override a config.
  void declare(const Command& command);
  /// `--gpu`, for subcommands that can answer for a GPU that is not here.
  void declare_gpu(const Command& command);

  Path database_path() const;
  Store open_store(Access access) const;
  Overrides overrides() const;
  Cache cache() const;
  Device device() const;
  /// The GPU that `--gpu` names, else the one that is here, else the assumed one.
  Gpu gpu() const;
  /// From here on, Ctrl-C sets the session's stop flag rather than end the process.
  SessionOptions session_options() const;
};

inline constexpr const char* config_help = "A config file, or a name from the catalogue";
inline constexpr const char* configs_help =
    "Config files, folders of them, or names from the catalogue";

/// Refuses an empty list.
std::vector<Config> load_given_configs(const std::vector<std::string>& given);
std::vector<Size> parse_sizes(const std::vector<std::string>& given);
/// The sizes that were given, or else the problem's own.
std::vector<Size> sizes_for(const Problem& problem, const std::vector<std::string>& given);
Configuration parse_settings(const std::vector<std::string>& settings);

/// Set by SIGINT and SIGTERM from the first call on.
const StopFlag* stop_on_signals();

}  // namespace stenciltune::cli
