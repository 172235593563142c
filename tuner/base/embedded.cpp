#include "base/embedded.hpp"

#include "base/error.hpp"

namespace stenciltune::core {

std::vector<EmbeddedFile> embedded_files(std::string_view folder) {
  std::vector<EmbeddedFile> files;
  for (const auto& file : all_embedded_files()) {
    if (file.path.substr(0, file.path.rfind('/')) == folder) files.push_back(file);
  }
  return files;
}

std::string_view embedded_text(std::string_view path) {
  for (const auto& file : all_embedded_files()) {
    if (file.path == path) return file.text;
  }
  fail(ErrorKind::failed, "{} is not part of this build", path);
}

}  // namespace stenciltune::core
