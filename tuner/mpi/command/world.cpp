#include "mpi/command/world.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.hpp"

namespace stenciltune::cli {

World::World()
    : MpiNetwork(MPI_COMM_WORLD),
      nowhere_(open("/dev/null", O_WRONLY | O_CLOEXEC)),
      errors_(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)) {
  if (rank() > 0) dup2(nowhere_, STDOUT_FILENO);
  send_errors_to(nowhere_);
}

ExitStatus World::run(const std::string& subcommand, const std::function<ExitStatus()>& work) {
  has_begun_ = true;
  agree_on(*this, [&] { return subcommand; });
  send_errors_to(errors_);
  try {
    return work();
  } catch (...) {
    send_errors_to(nowhere_);
    throw;
  }
}

void World::end() {
  try {
    if (!has_begun_) together(*this, [] { core::refuse("its command line is wrong"); });
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is for those that have begun.
  }
}

void World::send_errors_to(int descriptor) const {
  if (rank() > 0) dup2(descriptor, STDERR_FILENO);
}

}  // namespace stenciltune::cli
