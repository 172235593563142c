#include "support/fake_gpu.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "support/support.hpp"

namespace stenciltune::core {

FakeGpu::FakeGpu(const FakeScript& script)
    : variables_{{"STENCILTUNE_WORKER", built_program("fake_worker")},
                 {"FAKE_GPU_LOG", folder_.path() / "log"},
                 {"FAKE_GPU_FATES", script.fates},
                 {"FAKE_GPU_SCALE", std::to_string(script.scale)},
                 {"FAKE_GPU_DELAY_MS", std::to_string(script.delay_ms)},
                 {"FAKE_GPU_MODEL", script.model},
                 {"FAKE_GPU_BAD_SOURCE", script.bad_source},
                 {"FAKE_GPU_ENDLESS_SOURCE", script.endless_source}} {
  write_file(folder_.path() / "log", "");
  for (const auto& [name, value] : variables_) setenv(name.c_str(), value.c_str(), 1);
}

FakeGpu::~FakeGpu() {
  for (const auto& [name, value] : variables_) unsetenv(name.c_str());
}

std::vector<std::string> FakeGpu::log() const {
  auto lines = split(read_file(folder_.path() / "log", 1 << 30), '\n');
  lines.pop_back();
  return lines;
}

int FakeGpu::count(const std::string& event) const {
  const auto lines = log();
  return static_cast<int>(std::count_if(lines.begin(), lines.end(), [&](const std::string& line) {
    return (line + " ").find(" " + event + " ") != std::string::npos;
  }));
}

std::vector<int> FakeGpu::workers() const {
  std::set<int> ids;
  for (const auto& line : log()) ids.insert(std::stoi(line));
  return {ids.begin(), ids.end()};
}

}  // namespace stenciltune::core
