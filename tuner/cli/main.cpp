#include "cli/commands.hpp"
#include "rig/rig.hpp"

namespace stenciltune::cli {
namespace {

void declare_all(const Command& program) {
  declare_tune(program);
  declare_query(program);
  declare_run(program);
  declare_emit(program);
  declare_validate(program);
  declare_space(program);
  declare_explain(program);
  declare_report(program);
  declare_check(program);
  declare_db(program);
  program.subcommand("worker", "").on_run([]() -> ExitStatus { core::run_worker(); });
}

}  // namespace
}  // namespace stenciltune::cli

int main(int count, char** words) {
  return stenciltune::cli::run_program("stenciltune", count, words, stenciltune::cli::declare_all);
}
