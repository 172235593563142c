#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "config/config.hpp"

namespace stenciltune::core {

using testing::HasSubstr;

bool gpu_is_present();

/// The base of every suite whose name starts with Gpu.
class GpuTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!gpu_is_present()) GTEST_SKIP() << "no GPU";
  }
};

/// The message of the `Error` that `work` throws, or "no error".
std::string error_of(const std::function<void()>& work);

/// A config named test.json, whose `Stencil` section has these members.
Config stencil_config(const std::string& members, const std::string& other_sections = "");
/// One input `src` and one output `dst`. `more` holds further members, each followed by a comma.
Config filter_config(const std::string& input_type, const std::string& output_type,
                     const std::string& expression, const std::string& more = "");

/// A program that was built beside the tests, such as "stenciltune".
Path built_program(const std::string& name);
Path source_folder();

struct Outcome {
  int status;
  std::string output;  ///< Standard output and error.
};
/// Runs the `stenciltune` command.
Outcome run_cli(const std::vector<std::string>& arguments);

}  // namespace stenciltune::core
