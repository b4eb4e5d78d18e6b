#!/bin/bash
#SBATCH --job-name=hone
#SBATCH --array=0-2
#SBATCH --cpus-per-task=8
#SBATCH --time=1:00:00
part=$SLURM_ARRAY_TASK_ID
hone tune "$@" --shard "$part/$SLURM_ARRAY_TASK_COUNT" --journal "shard-$part.jsonl"
