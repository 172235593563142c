/* Heat spreads over a ring-shaped plate, of which each rank holds a part: mpirun -n 4 ./ranks */
#include <cuda_runtime.h>
#include <stdio.h>
#include <stenciltune/mpi.h>

static const char* const config =
    "{\"Stencil\": {\"Inputs\": [{\"Name\": \"u\", \"Type\": \"double\"}],"
    "\"Outputs\": [{\"Name\": \"v\", \"Type\": \"double\", \"Feeds\": \"u\", \"Expression\":"
    "  \"(u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1)) / 4 + (step == 0 and y == 0)\"}],"
    "\"Reductions\": [{\"Name\": \"heat\", \"Op\": \"sum\", \"Expression\": \"u(0, 0)\"}],"
    "\"Border\": [\"reflect\", \"wrap\"], \"Steps\": 20}}";
enum { steps = 20 };

/* A machine's ranks take its GPUs in turn. Returns whether all ranks have one. */
static int take_a_gpu(void) {
  MPI_Comm machine = MPI_COMM_NULL;
  int turn = 0, gpus = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &turn);
  MPI_Comm_free(&machine);
  int has_one =
      cudaGetDeviceCount(&gpus) == cudaSuccess && cudaSetDevice(turn % gpus) == cudaSuccess;
  MPI_Allreduce(MPI_IN_PLACE, &has_one, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
  return has_one;
}

static stenciltune_status spread_heat(stenciltune_mpi_grid* grid, double* heat) {
  int64_t first[3];
  stenciltune_size own;
  stenciltune_mpi_part(grid, first, &own);
  const size_t bytes = own.width * own.height * sizeof(double);
  void *start = NULL, *end = NULL, *totals = NULL;
  /* If one of these fails, the run tells every rank. */
  cudaMalloc(&start, bytes);
  cudaMalloc(&end, bytes);
  cudaMalloc(&totals, steps * sizeof(double));
  cudaMemset(start, 0, bytes);
  const stenciltune_view input = {start, STENCILTUNE_FLOAT64, own, 0, 0, 0};
  const stenciltune_view outputs[] = {{end, STENCILTUNE_FLOAT64, own, 0, 0, 0},
                                      {totals, STENCILTUNE_FLOAT64, {steps, 1, 1}, 0, 0, 0}};
  const stenciltune_status status =
      stenciltune_mpi_run(grid, &input, 1, outputs, 2, NULL, NULL, NULL);
  cudaMemcpy(heat, (double*)totals + steps - 1, sizeof *heat, cudaMemcpyDeviceToHost);
  cudaFree(start);
  cudaFree(end);
  cudaFree(totals);
  return status;
}

int main(int count, char** words) {
  const stenciltune_size whole = {65536, 1001, 1};
  stenciltune_library* library = NULL;
  stenciltune_stencil* stencil = NULL;
  stenciltune_mpi_grid* grid = NULL;
  int rank = 0;
  double heat = 0;
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int has_gpus = take_a_gpu();

  stenciltune_library_open(NULL, &library);
  stenciltune_stencil_open(library, config, &stencil);
  stenciltune_status status = stenciltune_mpi_open(stencil, whole, MPI_COMM_WORLD, NULL, &grid);
  if (status == STENCILTUNE_OK && has_gpus) status = spread_heat(grid, &heat);
  if (rank == 0 && status != STENCILTUNE_OK) fprintf(stderr, "%s\n", stenciltune_last_error());
  if (rank == 0 && !has_gpus) puts("A rank has no GPU.");
  if (rank == 0 && heat > 0) printf("The plate keeps a total of %.17g.\n", heat);

  stenciltune_mpi_close(grid);
  stenciltune_stencil_close(stencil);
  stenciltune_library_close(library);
  MPI_Finalize();
  return status;
}
