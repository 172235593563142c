#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's.
class App;
}

namespace stenciltune::cli {

enum ExitStatus { done = 0, check_failed = 1, bad_input = 2, no_gpu = 3, interrupted = 130 };

/// The names of every command's flag for its output file.
inline constexpr const char* output_flags = "-o,--out,--output";

/// A subcommand that is being declared. It keeps CLI11, which is slow to compile, in one file.
/// `value_name` is how `--help` shows an option's value.
class Command {
 public:
  Command(CLI::App& app, ExitStatus& status) : app_(app), status_(status) {}

  /// An empty summary hides it.
  Command subcommand(const std::string& name, const std::string& summary) const;
  void require_subcommand() const;
  void examples(const std::vector<std::string>& lines) const;

  /// A name without dashes is a positional argument.
  void option(const std::string& name, const std::string& value_name,
              std::optional<std::string>& value, const std::string& help) const;
  void option(const std::string& name, const std::string& value_name,
              std::optional<std::int64_t>& value, const std::string& help) const;
  void required(const std::string& name, const std::string& value_name, std::string& value,
                const std::string& help) const;
  /// It may be given many times. One whose `value_name` has "=" also takes several at once.
  void list(const std::string& name, const std::string& value_name,
            std::vector<std::string>& values, const std::string& help) const;
  void flag(const std::string& name, bool& value, const std::string& help) const;

  /// Makes `run(options)` what the subcommand does, and returns the options to declare.
  template <class Options>
  Options& runs(ExitStatus (*run)(const Options&)) const {
    const auto options = std::make_shared<Options>();
    on_run([options, run] { return run(*options); });
    return *options;
  }
  void on_run(std::function<ExitStatus()> run) const;

 private:
  CLI::App& app_;
  ExitStatus& status_;
};

/// Parses the command line, runs the subcommand that `declare` has added for it, and prints any
/// error.
ExitStatus run_program(const char* name, int count, char** words,
                       const std::function<void(const Command&)>& declare);

}  // namespace stenciltune::cli
