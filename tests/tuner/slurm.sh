#!/usr/bin/env bash
# The two batch scripts of docs/cluster.md under a real Slurm, and a job that is cancelled half-way.
#
#   slurm.sh SOURCE_FOLDER BUILD_FOLDER
set -euo pipefail
source=$1 build=$2

if [[ -z ${HONE_TEST_HAS_SLURM:-} ]]; then
  if ! command -v slurmctld >/dev/null || ((EUID != 0)) || [[ ! -e $build/bin/hone-mpi.so ]]; then
    echo "skipped: it needs root, MPI and \`scripts/install-packages.sh slurm\`" && exit 77
  fi
  HONE_TEST_HAS_SLURM=1 exec "$source/scripts/local-slurm.sh" "$0" "$@"
fi

work=$(mktemp -d)
trap 'status=$?; ((status == 0)) || tail -n 20 "$work"/*.out; rm -rf "$work"' EXIT
cd "$work"
# With nothing cached, a trial takes long enough for the job to be cancelled half-way.
export POCL_CACHE_DIR=$work/pocl
export PATH=$build/bin:$PATH OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader LSAN_OPTIONS=detect_leaks=0
problem=("$source/examples/hand_written/smooth.json" --strategy exhaustive --values TILE=1,2 --jobs 1 --timeout 60s)
configs=24

trials() { grep -c '"kind": "trial"' "$1" 2>/dev/null || true; }
distinct() { grep '"kind": "trial"' "$1" | grep -o '"config": {[^}]*}' | sort -u | wc -l; }
await() {
  for _ in {1..3000}; do "$@" && return || sleep 0.1; done
  echo "gave up on: $*" && exit 1
}
is_quiet() { [[ -z $(squeue --noheader) ]]; }
has_begun() { (($(trials tuning.jsonl) + 0 >= 4)) || is_quiet; }

job=$(sbatch --parsable --ntasks 3 "$source/examples/slurm/ranks.sbatch" "${problem[@]}")
await has_begun
scancel "$job"
await is_quiet
before=$(trials tuning.jsonl)
((before >= 4 && before < configs))

sbatch --ntasks 2 --output again.out "$source/examples/slurm/ranks.sbatch" "${problem[@]}"
await is_quiet
grep "on 2 x " again.out
grep "tried $((configs - before)) configs and reused $before from the journal; 0 failed" again.out
(($(trials tuning.jsonl) == configs && $(distinct tuning.jsonl) == configs))
hone run "${problem[0]}" --strict

rm -r tuned_configs
sbatch "$source/examples/slurm/shards.sbatch" "${problem[@]}"
await is_quiet
hone merge shard-{0,1,2}.jsonl --output merged.jsonl
hone tune "${problem[@]}" --journal merged.jsonl | grep "tried 0 configs and reused $configs"
hone run "${problem[0]}" --strict
