#!/usr/bin/env bash
# Tunes, on this machine's GPU, the exponents whose configs ship with hone.
#
#   bench/prp/tune-shipped.sh SET [TUNE_OPTIONS]
#
# SET is default, benchmark, large, grid or opencl. Several may run at once.
set -euo pipefail
cd "$(dirname "$0")/../.."
which=${1:-}
extra=("${@:2}")

# An iteration finds in the cache what the one before it left there, so the cache stays warm.
tune() {
  "${HONE_BUILD_DIR:-build}/bin/hone" tune prp --configs "${HONE_CONFIGS:-tuned_configs}" \
    --cache warm --timeout 60s "$@" "${extra[@]}"
}

# A trial takes seconds to compile. These leave out the parameters whose best value is the same at
# every large size, and the radices that never won.
shapes=(--device cuda --values "column_radix=8,12,16,20" --values "row_radix=8,12,16,20" --fix
  "fused=true,layout=rows,padding=0,weights=computed,interleave=1,column_loads=prefetch,row_loads=prefetch,stores=normal")
case $which in
  default)
    tune --exponent 106928347 --budget 110 "${shapes[@]}"
    tune --exponent 756839 --budget 120 --device cuda --fix fused=true,padding=0,stores=normal
    ;;
  benchmark) tune --exponent 57000991,76000207,144202441 --budget 90 "${shapes[@]}" ;;
  large)
    tune --exponent 332220523 --budget 70 "${shapes[@]}"
    tune --exponent 999999929 --budget 40 "${shapes[@]}"
    ;;
  # Each is near the largest exponent of a length, and so serves all that need that length.
  grid)
    tune --exponent 67599991,86399993,95799983,114499997,124999991,170199989 --budget 60 "${shapes[@]}"
    tune --exponent 63399977,72299993,100499999,133099973,142399997,159799999,188699993,211699993 \
      --budget 120 "${shapes[@]}"
    ;;
  opencl) tune --exponent 106928347 --budget 24 --device opencl --fix fused=true,padding=0,stores=normal ;;
  *) echo "unknown set '$which'; valid sets: default, benchmark, large, grid, opencl" >&2 && exit 2 ;;
esac
