#include "config/config.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/embedded.hpp"
#include "base/text.hpp"

namespace stenciltune::core {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> configs_in(const Path& folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    const auto name = lower_case(entry.path().filename().string());
    if (name.ends_with(".json") && !name.starts_with('.')) files.push_back(entry.path().string());
  }
  if (error) refuse("{}: cannot be read: {}", folder.string(), error.message());
  if (files.empty()) refuse("{}: this folder has no .json files", folder.string());
  std::sort(files.begin(), files.end());
  return files;
}

/// Teams keep it beside their configs.
bool is_baseline(const Config& config) {
  return config.document->contains("format") && config.document->contains("winners");
}

}  // namespace

Config parse_config(std::string_view text, const Path& origin) {
  Config config{origin.stem().string(), origin.string(), origin.parent_path(), {}};
  if (text.size() > max_config_bytes) {
    refuse("{}: is larger than the limit of {} MiB", config.origin, max_config_bytes >> 20);
  }
  config.document = std::make_shared<const Json>(parse_json(text, config.origin));
  if (const auto general = config.root().find("General")) {
    if (const auto name = general->find("BenchmarkName"); name && !trim(name->text()).empty()) {
      config.name = trim(name->text());
    }
  }
  return config;
}

Config load_config(const std::string& file_or_name) {
  std::error_code ignored;
  const auto status = fs::status(file_or_name, ignored);
  if (!fs::exists(status) || fs::is_directory(status)) {
    for (const auto& file : embedded_files("configs")) {
      if (Path(file.name()).stem() == file_or_name) return parse_config(file.text, file.name());
    }
  }
  if (status.type() == fs::file_type::not_found) {
    refuse("{}: no such file, and no such stencil in the catalogue{}", printable(file_or_name),
           suggest(file_or_name, catalogue_names()));
  }
  return parse_config(read_file(file_or_name, max_config_bytes), file_or_name);
}

std::vector<Config> load_configs(const std::vector<std::string>& files_folders_or_names) {
  std::vector<Config> configs;
  for (const auto& given : files_folders_or_names) {
    std::error_code ignored;
    if (!fs::is_directory(given, ignored)) {
      configs.push_back(load_config(given));
      continue;
    }
    const auto before = configs.size();
    for (const auto& file : configs_in(given)) {
      auto config = load_config(file);
      if (!is_baseline(config)) configs.push_back(std::move(config));
    }
    if (configs.size() == before) refuse("{}: this folder has a baseline but no config", given);
  }
  return configs;
}

std::vector<std::string> catalogue_names() {
  std::vector<std::string> names;
  for (const auto& file : embedded_files("configs")) names.push_back(Path(file.name()).stem());
  return names;
}

}  // namespace stenciltune::core
