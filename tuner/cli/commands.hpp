#pragma once

#include "cli/command.hpp"

namespace stenciltune::cli {

/// Each declares its subcommand under `program`.
void declare_tune(const Command& program);
void declare_query(const Command& program);
void declare_run(const Command& program);
void declare_emit(const Command& program);
void declare_validate(const Command& program);
void declare_space(const Command& program);
void declare_explain(const Command& program);
void declare_report(const Command& program);
void declare_check(const Command& program);
void declare_db(const Command& program);

}  // namespace stenciltune::cli
