#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"
#include "config/field.hpp"

namespace stenciltune::core {

inline constexpr std::uint64_t max_config_bytes = 2 << 20;

/// A config file, read as JSON and no further.
struct Config {
  std::string name;    ///< `General.BenchmarkName`, or else the file's stem.
  std::string origin;  ///< How errors name it.
  Path folder;         ///< What its paths are relative to.
  std::shared_ptr<const Json> document;

  Field root() const { return {*document, origin}; }
};

Config parse_config(std::string_view text, const Path& origin);

/// A file, or a name from the catalogue.
Config load_config(const std::string& file_or_name);
/// Likewise, and a folder stands for the `.json` files in it, other than baselines.
std::vector<Config> load_configs(const std::vector<std::string>& files_folders_or_names);

std::vector<std::string> catalogue_names();

}  // namespace stenciltune::core
