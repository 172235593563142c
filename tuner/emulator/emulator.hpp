#pragma once

#include <map>
#include <string>
#include <vector>

#include "emulator/host_compiler.hpp"

namespace stenciltune::core {

/// Runs real kernel source on the CPU, built by the host's compiler (`CXX`, or else `c++`), in a
/// process of its own. It never gives a time. Use one from one thread at a time.
class Emulator {
 public:
  struct Options {
    /// Builds with the address and undefined-behaviour sanitizers, and optimizes only long loops.
    bool sanitize = true;
    double timeout_seconds = 120;
    const StopFlag* stop = nullptr;
  };

  explicit Emulator(const Options& options);

  /// Runs the program on the buffers' `contents`, and leaves its results there. The verdict says
  /// only whether it ran to its end.
  Verdict run(const Program& program, std::vector<Buffer>& buffers);

  /// Runs it, and compares every buffer with what the workload expects.
  Verdict validate(const Program& program, const Workload& workload);

 private:
  Path runner() const;
  Verdict build(const Source& source);

  Options options_;
  HostCompiler compiler_;
  std::map<Source, Path> kernels_;
};

}  // namespace stenciltune::core
