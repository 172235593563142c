#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "support/support.hpp"
#include "tuning/load_problem.hpp"

namespace stenciltune::core {

/// A T1 file and its kernel in a folder of their own. As it starts, it doubles 1000 floats.
struct KernelFiles {
  std::string source = R"(
__global__ void twice(float* out, const float* in, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = 2 * in[i];
})";
  std::string parameters =
      R"({"Name": "block_size_x", "Values": "[32, 64, 128, 256]", "Default": 64})";
  std::string conditions = {};
  std::string arguments = R"(
{"Name": "out", "Type": "float", "MemoryType": "Vector", "Size": "ProblemSize[0]", "Output": 1},
{"Name": "in", "Type": "float", "MemoryType": "Vector", "Size": "ProblemSize[0]",
 "AccessType": "ReadOnly", "FillType": "Random"},
{"Name": "n", "Type": "int32", "MemoryType": "Scalar", "FillValue": "ProblemSize[0]"})";
  /// The other members of the `KernelSpecification`.
  std::string members = R"("Language": "CUDA", "KernelName": "twice", "ProblemSize": [1000])";
  TemporaryFolder folder = {};

  /// Writes both, and returns the T1 file's path.
  std::string save() const {
    write_file(folder.path() / "kernel.cu", source);
    write_file(
        folder.path() / "test.json",
        fmt::format(R"({{"ConfigurationSpace": {{"TuningParameters": [{}], "Conditions": [{}]}},
                   "KernelSpecification": {{"KernelFile": "kernel.cu", "Arguments": [{}], {}}}}})",
                    parameters, conditions, arguments, members));
    return folder.path() / "test.json";
  }

  std::unique_ptr<Problem> load(const Checking& checking = {}) const {
    return load_problem(load_config(save()), {}, checking);
  }

  /// Runs a subcommand on the file, with a database in the folder.
  Outcome run(const std::string& command, std::vector<std::string> flags = {}) const {
    flags.insert(flags.begin(), {command, save(), "--db", folder.path() / "results.db"});
    return run_cli(flags);
  }
};

/// Replaces text that must be there.
inline void edit(std::string& text, const std::string& from, const std::string& to) {
  EXPECT_THAT(text, HasSubstr(from));
  text = replace_all(text, from, to);
}

}  // namespace stenciltune::core
