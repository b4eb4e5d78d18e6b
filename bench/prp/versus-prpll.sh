#!/usr/bin/env bash
# Runs PRPLL and hone by turns on 2^106928347 - 1, both with Gerbicz's check, and prints their lines.
#
#   bench/prp/versus-prpll.sh PATH_OF_PRPLL [ROUNDS]
#
# PRPLL's options are those that its own tuning chose on an H100.
set -euo pipefail
[[ $# -ge 1 && -x $1 ]] || { echo "usage: $0 PATH_OF_PRPLL [ROUNDS]" >&2 && exit 2; }
prpll=$(realpath "$1")
cd "$(dirname "$0")/../.."
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

for ((round = 1; round <= ${2:-2}; ++round)); do
  mkdir "$folder/$round"
  # It ends a run of --iters with an exception. A missing line fails the grep instead.
  (env -C "$folder/$round" "$prpll" -prp 106928347 -iters 40000 -fft 512:12:512:101:0 \
    -use INPLACE=1,LOADS=3042,STORES=21,TABMUL_CHAIN=1,WMUL=4,MULTI_Q=1,L1CUDA=3,NOREG=1 2>&1 || true) |
    grep -E ' [24]0000 [0-9a-f]{16} ' | sed 's/^/prpll: /'
  "${HONE_BUILD_DIR:-build}/bin/hone" run prp --exponent 106928347 --iters 40000 --json 2>/dev/null |
    grep -oE '"(match|time_us|res64|roundoff)": [^,}]*' | paste -sd' ' | sed 's/^/hone: /'
done
