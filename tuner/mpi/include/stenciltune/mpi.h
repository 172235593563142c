/* The C interface to mpi.hpp, which says more of each call. Link stenciltune::mpi. */
#ifndef STENCILTUNE_MPI_H
#define STENCILTUNE_MPI_H

#include <mpi.h>
#include <stenciltune/stenciltune.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct stenciltune_mpi_grid stenciltune_mpi_grid;

typedef struct stenciltune_mpi_options {
  size_t struct_size; /* Set it to the struct's sizeof. */
  int ranks[3];
  int steps_between_exchanges;
  int channels;
  int steps;
} stenciltune_mpi_options;

stenciltune_status stenciltune_mpi_open(const stenciltune_stencil* stencil, stenciltune_size whole,
                                        MPI_Comm communicator,
                                        const stenciltune_mpi_options* options,
                                        stenciltune_mpi_grid** grid);
void stenciltune_mpi_close(stenciltune_mpi_grid* grid);
/* This rank's cells. It calls no other rank. */
stenciltune_status stenciltune_mpi_part(const stenciltune_mpi_grid* grid, int64_t first[3],
                                        stenciltune_size* size);
stenciltune_status stenciltune_mpi_run(stenciltune_mpi_grid* grid, const stenciltune_view* inputs,
                                       size_t input_count, const stenciltune_view* outputs,
                                       size_t output_count, void* stream,
                                       const stenciltune_launch_options* options,
                                       const stenciltune_launch_extras* extras);
stenciltune_status stenciltune_mpi_tune(stenciltune_mpi_grid* grid,
                                        const stenciltune_tune_options* options);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
