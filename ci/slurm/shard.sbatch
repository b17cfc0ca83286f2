#!/usr/bin/env bash
# One task of the array that ci/slurm/submit starts: PLUMBLINE FOLDER SHARDS [bench options].
# A task that is requeued keeps the cases that it had finished.
#SBATCH --job-name=plumbline
#SBATCH --exclusive
#SBATCH --time=01:00:00

set -euo pipefail
exec "$1" bench "${@:4}" --shard "$SLURM_ARRAY_TASK_ID/$3" --out "$2/$SLURM_ARRAY_TASK_ID.json" --resume
