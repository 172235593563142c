#include "problem/executable.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace stenciltune::core {

Verdict Executable::verdict() const {
  for (const auto& binary : binaries) {
    if (binary.cubin.empty()) return compile_failure(binary.log);
  }
  return {};
}

std::string Executable::code_hash() const {
  std::string code;
  for (const auto& binary : binaries) code += binary.cubin;
  return content_hash(code);
}

double Executable::compile_seconds() const {
  double longest = 0;
  for (const auto& binary : binaries) longest = std::max(longest, binary.seconds);
  return longest;
}

Resources Executable::resources() const {
  Resources most;
  for (const auto& launch : launches) {
    const auto& own = binaries.at(launch.kernel).resources;
    most = {std::max(most.registers, own.registers), std::max(most.spill_bytes, own.spill_bytes),
            std::max(most.shared_bytes, own.shared_bytes + static_cast<int>(launch.shared_bytes))};
  }
  return most;
}

Executable Executable::part(std::uint32_t kernel) const {
  Executable own{{binaries.at(kernel)}, {}};
  for (const auto& launch : launches) {
    if (launch.kernel == kernel) own.launches.emplace_back(launch).kernel = 0;
  }
  return own;
}

}  // namespace stenciltune::core
