#pragma once

#include "cli/command.hpp"
#include "mpi/mpi_network.hpp"

namespace stenciltune::cli {

/// All ranks of the job. Rank 0 hears of every error and speaks for all. The others' standard
/// error is open only while they work, for what MPI or a crash has to say.
class World : public core::MpiNetwork {
 public:
  World();

  ExitStatus run(const std::string& subcommand, const std::function<ExitStatus()>& work);
  /// A rank whose command line is wrong runs no subcommand, and has to say so.
  void end();

 private:
  void send_errors_to(int descriptor) const;

  int nowhere_;
  int errors_;
  bool has_begun_ = false;
};

}  // namespace stenciltune::cli
