#!/usr/bin/env bash
# Tunes a grid that is split among GPUs, and runs it.
#
#   sbatch --nodes=2 grid.sbatch wave.json 2048x2048x2048 team.db --in u=u.npy --out next.npy --steps 1000
#
# The arguments are the config, the whole grid's size, a database that every node can read, and
# then those of `run`.
#
#SBATCH --job-name=stenciltune-grid
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
set -euo pipefail

config=${1:?name a config} size=${2:?give the size of the grid} database=${3:?name a database}
shift 3
command=${STENCILTUNE_MPI:-stenciltune-mpi}

srun --kill-on-bad-exit "$command" tune "$config" --size "$size" --db "$database"
srun --kill-on-bad-exit "$command" run "$config" --size "$size" --db "$database" "$@"
