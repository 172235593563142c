#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "space/read_space.hpp"
#include "tuning/load_problem.hpp"

namespace stenciltune::cli {
namespace {

struct Options {
  CommonOptions common;
  std::string config;
  std::optional<std::string> size;
  bool lists = false;
};

Space space_of(const Options& given) {
  const auto config = load_config(given.config);
  if (!config.root().find("Stencil") && config.root().find("ConfigurationSpace"))
    return read_space(config);
  const auto problem = load_problem(config, given.common.overrides());
  return problem->space(given.common.gpu(), problem->job(given.size ? parse_size(*given.size)
                                                                    : problem->sizes().front()));
}

/// Configurations are printed as they come, since there can be millions.
void print_as_json(const Space& space, std::uint64_t valid, bool lists) {
  auto parameters = Json::object();
  for (const auto& parameter : space.parameters) {
    for (const auto& value : parameter.values) {
      std::visit([&](const auto& held) { parameters[parameter.name].push_back(held); }, value);
    }
  }
  fmt::print("{{\n  \"total\": {:.0f},\n  \"valid\": {},\n  \"parameters\": {}", space.total(),
             valid, to_text(parameters));
  if (lists) {
    fmt::print(",\n  \"configurations\": [");
    const char* separator = "";
    space.for_each([&](const Point& point) {
      fmt::print("{}\n    {}", std::exchange(separator, ","),
                 to_text(configuration_to_json(space.configuration(point))));
      return true;
    });
    fmt::print("\n  ]");
  }
  fmt::print("\n}}\n");
}

void print_as_text(const Space& space, std::uint64_t valid, bool lists) {
  std::vector<Row> rows;
  for (const auto& parameter : space.parameters) {
    std::vector<std::string> values;
    for (const auto& value : parameter.values) values.push_back(to_string(value));
    rows.push_back({parameter.name, join(values, " ")});
  }
  fmt::print("{}{} of {:.0f} configurations are valid\n", format_table(rows), valid, space.total());
  if (!lists) return;
  space.for_each([&](const Point& point) {
    fmt::print("{}\n", describe(space.configuration(point)));
    return true;
  });
}

ExitStatus run(const Options& given) {
  const auto space = space_of(given);
  std::uint64_t valid = 0;
  space.for_each([&](const Point&) { return ++valid > 0; });
  (given.common.json ? print_as_json : print_as_text)(space, valid, given.lists);
  return valid > 0 ? done : check_failed;
}

}  // namespace

void declare_space(const Command& program) {
  const auto command =
      program.subcommand("space", "Show the parameters, and how many configurations are valid");
  auto& options = command.runs(run);
  command.required("CONFIG", "", options.config, config_help);
  command.option("--size", "WxH[xD]", options.size, "The image size (default: the config's first)");
  command.flag("--list", options.lists, "Print every valid configuration");
  options.common.declare_gpu(command);
  options.common.declare(command);
  command.examples({"stenciltune space gaussian3 --size 8191x8191",
                    "stenciltune space my-blur.json --list --json"});
}

}  // namespace stenciltune::cli
