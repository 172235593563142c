#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"

namespace stenciltune::core {

/// What build/fake_worker does. It runs nothing: a kernel is right unless `fates` says otherwise,
/// and a launch takes 0.1 ms with blocks of 128x2, 0.02 ms more for each doubling or halving of
/// x, and 0.005 ms more for each of y. A copy takes 0.09 ms. The GPU has 80 GiB.
struct FakeScript {
  /// By block shape, such as "64x1=fault 128x2=hang". The fates are wrong, refused, fault, crash
  /// (the worker dies), hang, fault-when-timed, wrong-later (from its second run on an image),
  /// wrong-unaligned (where rows are aligned to 2 bytes) and nans-N (N of 1000 values are NaN, as
  /// in the reference). Spare the plain kernel, 32x8.
  std::string fates = {};
  double scale = 1;                 ///< Multiplies the kernels' times, but not the copy's.
  int delay_ms = 0;                 ///< How long each timing really takes.
  std::string model = {};           ///< An H100 if empty.
  std::string bad_source = {};      ///< A source that holds this text does not compile.
  std::string endless_source = {};  ///< One that holds this compiles for ever.
};

/// While this exists, every worker that this process or its children start is a fake one.
class FakeGpu {
 public:
  explicit FakeGpu(const FakeScript& script = {});
  ~FakeGpu();
  FakeGpu(const FakeGpu&) = delete;
  FakeGpu& operator=(const FakeGpu&) = delete;

  /// How often the workers have begun to "open", "compile", "validate" or "time". The last two
  /// can name a block shape, as in "time 64x1". "sample" comes with the bytes to time on.
  int count(const std::string& event) const;
  /// The process id of each worker that has done any of those.
  std::vector<int> workers() const;

 private:
  std::vector<std::string> log() const;

  TemporaryFolder folder_;
  std::vector<std::pair<std::string, std::string>> variables_;
};

}  // namespace stenciltune::core
