#!/usr/bin/env bash
# The job that follows the array that ci/slurm/submit starts: PLUMBLINE FOLDER RUN.json.
# It fails if a shard is missing or unfinished.
#SBATCH --job-name=plumbline-merge
#SBATCH --time=00:10:00

exec "$1" merge "$2"/*.json --out "$3"
