#!/usr/bin/env bash
# Tunes, on this machine's GPU, the TTM and TSP problems whose configs ship with hone.
#
#   bench/irregular/tune-shipped.sh SET [TUNE_OPTIONS]
#
# SET is tsp, benchmark, grid, ranks or opencl. Several may run at once.
set -euo pipefail
cd "$(dirname "$0")/../.."
which=${1:-}
extra=("${@:2}")

tune() { "${HONE_BUILD_DIR:-build}/bin/hone" tune --configs "${HONE_CONFIGS:-tuned_configs}" "$@" "${extra[@]}"; }

# Reads lines of "type rank fibres nonzeros mode_size spread", and tunes them in one process.
tune_ttm() {
  tune --problems <(awk 'BEGIN { printf "{\"format\": \"hone-problems\", \"version\": 1, \"problems\": [" }
    { printf "%s{\"workload\": \"ttm\", \"problem\": {\"type\": \"%s\", \"rank\": %s, \"fibres\": %s, \"nonzeros\": %s, \"mode_size\": %s, \"spread\": %s}}",
             (NR > 1 ? "," : ""), $1, $2, $3, $4, $5, $6 }
    END { print "]}" }') "$@"
}

benchmark_cases() {
  printf "$1 %s\n" "16 337365 76919220 28818 1.2" "16 16000000 75200000 12092 1" "64 337365 76919220 28818 1.2"
}

# grid TYPE RANK "NONZEROS..." "MEAN_LENGTHS..." "MODE_SIZES...": tensors for the lookup to choose among.
grid() {
  local nonzeros mean size
  for nonzeros in $3; do for mean in $4; do for size in $5; do
    echo "$1 $2 $((nonzeros / mean)) $nonzeros $size $((mean > 2 ? 1 : 0)).$((mean > 2 ? 0 : 5))"
  done; done; done
}

# Cache hints gain about 1%. Leaving them out lets the problems share far more kernels.
plain=(--device cuda --budget 100 --fix "loads=normal,stores=normal")
case $which in
  tsp)
    tune tsp --device cuda --timeout 60s --cities 17 --budget 48 --fix packed=true,launch=14 \
      --values head=4,5 --values tail=4,5 --values chains=4,8
    tune tsp --device cuda --timeout 60s --cities 17 --max-weight 1e6,1e12 --budget 24 --fix launch=14,chains=4
    tune tsp --device cuda --timeout 60s --cities 12,14 --budget 20 --fix packed=true,launch=14,chains=4
    # Their chunks are those of 17 cities.
    tune tsp --device cuda --timeout 60s --cities 15,16,18,19,20 --budget 2 --values parts=2,5 \
      --fix block=128,launch=14,head=4,tail=5,chains=4,packed=true,unfused=6
    ;;
  benchmark)
    benchmark_cases f32 | tune_ttm --device cuda --budget 320
    benchmark_cases f64 | tune_ttm "${plain[@]}"
    ;;
  grid)
    grid f32 16 "20000000 2000000 200000" "2 16 200" "2000 30000 1000000" | tune_ttm "${plain[@]}"
    grid f64 16 "20000000 1000000" "4 200" "3000 300000" | tune_ttm "${plain[@]}"
    ;;
  ranks)
    for rank in 64 7 4 1; do grid f32 $rank "20000000 1000000" "4 200" "3000 300000"; done | tune_ttm "${plain[@]}"
    ;;
  opencl)
    tune tsp --device opencl --timeout 60s --cities 17 --budget 8 --fix packed=true,launch=14,chains=4,block=128 \
      --values head=4 --values tail=4,5 --values parts=2 --values unfused=0,6
    benchmark_cases f32 | tune_ttm --device opencl --budget 40 --fix loads=normal,stores=normal,vector=4,narrow=true,split=nonzeros
    ;;
  *) echo "unknown set '$which'; valid sets: tsp, benchmark, grid, ranks, opencl" >&2 && exit 2 ;;
esac
