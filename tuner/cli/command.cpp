#include "cli/command.hpp"

#include <CLI/CLI.hpp>
#include <cstdio>
#include <filesystem>

#include "base/error.hpp"
#include "base/read_log.hpp"
#include "base/text.hpp"

namespace stenciltune::cli {
namespace {

using Words = std::vector<std::string>;

/// Whether an option whose value is shown so takes several, as in `--set a=1 b=2`.
bool takes_assignments(const std::string& value_name) {
  return value_name.find('=') != std::string::npos;
}

/// NAME=VALUE, unless it names a file, which may be a config.
bool is_assignment(const std::string& word) {
  const auto equals = word.find('=');
  std::error_code absent;
  return equals != std::string::npos && core::is_identifier(core::trim(word.substr(0, equals))) &&
         !std::filesystem::exists(word, absent);
}

const CLI::App& subcommand_named(const CLI::App& parent, const std::string& name) {
  Words shown;
  for (const auto* command : parent.get_subcommands({})) {
    if (command->check_name(name)) return *command;
    if (!command->get_group().empty()) shown.push_back(command->get_name());
  }
  core::refuse("unknown command {}{}", core::quote(name), core::suggest(name, shown));
}

[[noreturn]] void refuse_flag(const CLI::App& command, const std::string& flag) {
  Words known;
  for (const auto* option : command.get_options()) {
    for (const auto& name : option->get_lnames()) known.push_back("--" + name);
  }
  core::refuse("unknown flag {}{}", core::quote(flag), core::suggest(flag, known));
}

/// Makes `--set a=1 b=2` into `--set a=1 --set b=2`, since CLI11 would take a config after it for a
/// third value. Refuses an unknown command or flag, for which CLI11 has no suggestion.
Words spelt_out(const CLI::App& program, const Words& given) {
  Words words;
  const auto* command = &program;
  auto next = given.begin();
  while (next != given.end() && *next != "--") {
    const auto& word = *next++;
    words.push_back(word);
    if (!word.starts_with('-')) {
      if (!command->get_subcommands({}).empty()) command = &subcommand_named(*command, word);
      continue;
    }
    const auto flag = word.substr(0, word.find('='));
    const auto* option = command->get_option_no_throw(flag);
    if (option == nullptr && flag.starts_with("--")) refuse_flag(*command, flag);
    if (option == nullptr || option->get_items_expected_max() == 0) continue;
    if (flag == word && next != given.end()) words.push_back(*next++);
    while (takes_assignments(option->get_option_text()) && next != given.end() &&
           is_assignment(*next))
      words.insert(words.end(), {flag, *next++});
  }
  words.insert(words.end(), next, given.end());
  return words;
}

ExitStatus run_command_line(const char* name, int count, char** words,
                            const std::function<void(const Command&)>& declare) {
  CLI::App app("Tunes GPU stencils: finds the fastest CUDA kernel that gives the right bits.",
               name);
  app.set_version_flag("--version", "stenciltune " STENCILTUNE_VERSION);
  app.footer(
      "Exit status: 0 done; 1 a check failed or nothing valid was found; 2 bad input;\n3 no usable "
      "GPU, driver or NVRTC.");
  app.require_subcommand(0, 1);
  ExitStatus status = done;
  declare({app, status});
  try {
    const auto spelt = spelt_out(app, {words + 1, words + count});
    app.parse(Words(spelt.rbegin(), spelt.rend()));  // CLI11 takes them last first.
    if (app.get_subcommands().empty()) {
      std::cerr << app.help();
      return bad_input;
    }
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? done : bad_input;
  }
  return status;
}

ExitStatus status_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::bad_input: return bad_input;
    case ErrorKind::unavailable: return no_gpu;
    case ErrorKind::interrupted: return interrupted;
    default: return check_failed;
  }
}

}  // namespace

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
  if (!name.starts_with('-')) {
    app_.add_option(name, values, help)->type_name(value_name);
    return;
  }
  // One value each time, so that it cannot swallow a positional after it.
  const bool takes_several = takes_assignments(value_name);
  app_.add_option(name, values, takes_several ? help : help + "; repeatable")
      ->option_text(takes_several ? value_name + " ..." : value_name)
      ->allow_extra_args(false);
}

void Command::flag(const std::string& name, bool& value, const std::string& help) const {
  app_.add_flag(name, value, help);
}

void Command::on_run(std::function<ExitStatus()> run) const {
  app_.callback([&status = status_, run = std::move(run)] { status = run(); });
}

ExitStatus run_program(const char* name, int count, char** words,
                       const std::function<void(const Command&)>& declare) {
  const auto report = [&](const char* message, ExitStatus status) {
    std::fprintf(stderr, "%s: %s\n", name, message);
    return status;
  };
  try {
    core::start_read_log();
    const auto status = run_command_line(name, count, words, declare);
    return std::fflush(stdout) == 0 ? status
                                    : report("cannot write to standard output", check_failed);
  } catch (const Error& error) {
    return report(error.what(), status_of(error.kind()));
  } catch (const std::bad_alloc&) {
    return report("out of memory", check_failed);
  } catch (const std::exception& error) {
    return report(error.what(), check_failed);
  }
}

}  // namespace stenciltune::cli
