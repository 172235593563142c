#include "support/support.hpp"

#include "base/process.hpp"
#include "cuda/device.hpp"

namespace stenciltune::core {
namespace {

/// Keeps tests away from the user's own database and caches.
class PrivateFolders : public testing::Environment {
 public:
  void SetUp() override {
    setenv("XDG_DATA_HOME", folder_.path().c_str(), 1);
    setenv("XDG_CACHE_HOME", folder_.path().c_str(), 1);
    unsetenv("STENCILTUNE_DB");
  }

 private:
  TemporaryFolder folder_;
};

const auto* const private_folders = testing::AddGlobalTestEnvironment(new PrivateFolders);

}  // namespace

bool gpu_is_present() {
  return error_of([] { describe_gpu(0); }) == "no error";
}

std::string error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

Config stencil_config(const std::string& members, const std::string& other_sections) {
  return parse_config(fmt::format(R"({{"Stencil": {{{}}}{}{}}})", members,
                                  other_sections.empty() ? "" : ",", other_sections),
                      "test.json");
}

Config filter_config(const std::string& input_type, const std::string& output_type,
                     const std::string& expression, const std::string& more) {
  return stencil_config(fmt::format(R"({} "Inputs": [{{"Name": "src", "Type": "{}"}}],
                                       "Outputs": [{{"Name": "dst", "Type": "{}", "Expression": "{}"}}])",
                                    more, input_type, output_type, expression));
}

Path built_program(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

Path source_folder() {
  return environment_variable("STENCILTUNE_SOURCE_DIR").value_or(STENCILTUNE_SOURCE_DIR);
}

Outcome run_cli(const std::vector<std::string>& arguments) {
  std::vector<std::string> command{built_program("stenciltune")};
  command.insert(command.end(), arguments.begin(), arguments.end());
  auto result = run_command(command, Deadline(600));
  return {result.status.value_or(-1), std::move(result.output)};
}

}  // namespace stenciltune::core
