#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "store/winners_file.hpp"

namespace stenciltune::cli {
namespace {

struct ExportOptions {
  CommonOptions common;
  std::optional<std::string> output;
};

ExitStatus run_export(const ExportOptions& given) {
  const auto text = format_winners(given.common.open_store(Access::read).winners());
  given.output ? write_file(*given.output, text) : fmt::print("{}", text);
  return done;
}

}  // namespace

void declare_db(const Command& program) {
  const auto db = program.subcommand("db", "Manage stored results");
  db.require_subcommand();
  const auto command = db.subcommand("export", "Write the winners as sorted text");
  auto& options = command.runs(run_export);
  command.option("-o,--output", "FILE", options.output,
                 "Where to write (default: standard output)");
  options.common.declare_store(command);
}

}  // namespace stenciltune::cli
