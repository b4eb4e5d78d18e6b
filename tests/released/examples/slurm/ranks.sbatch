#!/bin/bash
#SBATCH --job-name=hone
#SBATCH --ntasks=8
#SBATCH --cpus-per-task=8
#SBATCH --time=1:00:00
srun --mpi=pmix hone tune "$@" --journal tuning.jsonl
