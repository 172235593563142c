#!/usr/bin/env bash
# Tunes a grid that is split among GPUs, and runs it.
#
#   sbatch --nodes=2 grid.sbatch j3d7pt 2048x2048x2048 1000 team.db --in u.npy --out later.npy
#
# The arguments are the config, the whole grid's size, the steps, a database that every node can
# read, and then the files and arguments of `run`.
#
#SBATCH --job-name=stenciltune-grid
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
set -euo pipefail

config=${1:?name a config} size=${2:?give the size of the grid} steps=${3:?give the steps}
database=${4:?name a database}
shift 4
job=("$config" --size "$size" --steps "$steps" --db "$database")
command=${STENCILTUNE_MPI:-stenciltune-mpi}

srun --kill-on-bad-exit "$command" tune "${job[@]}"
srun --kill-on-bad-exit "$command" run "${job[@]}" "$@"
