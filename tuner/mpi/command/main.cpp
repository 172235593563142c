#include "mpi/command/grid_options.hpp"

int main(int count, char** words) {
  using namespace stenciltune::cli;
  int granted = 0;
  MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &granted);
  ExitStatus status = done;
  {
    World network;
    status = run_program("stenciltune-mpi", count, words, [&](const Command& program) {
      declare_grid_run(program, network);
      declare_grid_tune(program, network);
    });
    network.end();
  }
  MPI_Finalize();
  return status;
}
