#!/usr/bin/env bash
# Tunes across a cluster. Each task of the array does one shard, into a database of its own.
#
#   job=$(sbatch --parsable --array=1-8 tune-array.sbatch shards my-stencils/ --budget 1m)
#   sbatch --dependency=afterok:$job --wrap 'stenciltune db merge shards/*.db --db team.db'
#
# The first argument is a folder that every node can write to, and the rest go to `tune`. Number
# the tasks from 1. To run some again, say how many there are: SHARDS=8 sbatch --array=3,5 ...
#
#SBATCH --job-name=stenciltune
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=8
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

folder=${1:?name a folder for the databases, and then the arguments of tune}
shift
shard=${SLURM_ARRAY_TASK_ID:?submit this with sbatch --array=1-N}
shards=${SHARDS:-$SLURM_ARRAY_TASK_COUNT}
max_restarts=3
killed=137

status=0
"${STENCILTUNE:-stenciltune}" tune "$@" --device all --shard "$shard/$shards" \
  --db "$folder/shard-$shard.db" || status=$?

# Slurm queues a task again after preemption or a node's failure, but not when only the tuner was
# killed. Either way, the next run goes on from the trials that the database has.
if ((status == killed && ${SLURM_RESTART_COUNT:-0} < max_restarts)); then
  scontrol requeue "${SLURM_ARRAY_JOB_ID}_$shard"
fi
exit "$status"
