#include "cli/command.hpp"

#include <CLI/CLI.hpp>

#include "base/text.hpp"

namespace stenciltune::cli {

Command Command::subcommand(const std::string& name, const std::string& summary) const {
  auto* command = app_.add_subcommand(name, summary);
  command->footer("");
  if (summary.empty()) command->group("");
  return {*command, status_};
}

void Command::require_subcommand() const { app_.require_subcommand(1); }

void Command::examples(const std::vector<std::string>& lines) const {
  app_.footer("Examples:\n  " + core::join(lines, "\n  "));
}

void Command::option(const std::string& name, const std::string& value_name,
                     std::optional<std::string>& value, const std::string& help) const {
  app_.add_option_function<std::string>(
          name, [&value](const std::string& given) { value = given; }, help)
      ->type_name(value_name);
}

void Command::option(const std::string& name, const std::string& value_name,
                     std::optional<std::int64_t>& value, const std::string& help) const {
  const auto parse = [&value, name](const std::string& given) {
    value = core::parse_integer(given);
    if (!value)
      throw CLI::ValidationError(name, "expected a whole number, not " + core::quote(given));
  };
  app_.add_option_function<std::string>(name, parse, help)->type_name(value_name);
}

void Command::required(const std::string& name, const std::string& value_name, std::string& value,
                       const std::string& help) const {
  app_.add_option(name, value, help)->type_name(value_name)->required();
}

void Command::list(const std::string& name, const std::string& value_name,
                   std::vector<std::string>& values, const std::string& help) const {
  // An option takes one value each time, so that it cannot swallow a positional after it,
  // unless its help shows that it takes more.
  app_.add_option(name, values, help)
      ->type_name(value_name)
      ->allow_extra_args(!name.starts_with('-') || value_name.ends_with("..."));
}

void Command::flag(const std::string& name, bool& value, const std::string& help) const {
  app_.add_flag(name, value, help);
}

void Command::on_run(std::function<ExitStatus()> run) const {
  app_.callback([&status = status_, run = std::move(run)] { status = run(); });
}

ExitStatus run_command_line(int count, char** words,
                            const std::function<void(const Command&)>& declare) {
  CLI::App app("Tunes GPU stencils: finds the fastest CUDA kernel that gives the right bits.",
               "stenciltune");
  app.set_version_flag("--version", "stenciltune " STENCILTUNE_VERSION);
  app.footer(
      "Exit status: 0 done; 1 a check failed or nothing valid was found; 2 bad input;\n3 no usable "
      "GPU, driver or NVRTC.");
  app.require_subcommand(0, 1);
  ExitStatus status = done;
  declare({app, status});
  try {
    app.parse(count, words);
    if (app.get_subcommands().empty()) {
      std::cerr << app.help();
      return bad_input;
    }
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? done : bad_input;
  }
  return status;
}

}  // namespace stenciltune::cli
