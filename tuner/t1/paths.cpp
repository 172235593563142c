#include "t1/paths.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace stenciltune::core {

Path find_file(const std::string& name, const Path& folder) {
  const Path written = replace_all(std::string(trim(name)), "\\", "/");
  for (const auto& place : {folder, folder / "..", Path()}) {
    std::error_code ignored;
    if (std::filesystem::is_regular_file(place / written, ignored)) return place / written;
  }
  refuse("{}: no such file", printable((folder / written).string()));
}

}  // namespace stenciltune::core
