#!/bin/bash
# Usage: sbatch --array=0-15 gpuowl.sbatch POOL [FLAG...]
#SBATCH --gpus=1 --requeue --open-mode=append
# The warning goes to this script alone. SIGTERM, at a pre-emption or a cancel, reaches gpuowl too.
#SBATCH --signal=B:USR1@120

folder=logs/${SLURM_ARRAY_TASK_ID:-0}
mkdir -p "$folder"
gpuowl -exit75 -dir "$folder" -pool "$@" &
program=$! out_of_time=0
trap 'out_of_time=1; kill -TERM $program' USR1
trap 'kill -TERM $program' TERM

# A signal ends the wait early.
while kill -0 $program 2>/dev/null; do wait $program; done
wait $program
code=$?

# One task's SLURM_JOB_ID is the array's too, and would requeue all the others.
task=${SLURM_ARRAY_JOB_ID:+${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID}
if ((code == 75 && out_of_time)); then scontrol requeue "${task:-$SLURM_JOB_ID}"; fi
exit $code
