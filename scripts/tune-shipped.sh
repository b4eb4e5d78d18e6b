#!/usr/bin/env bash
# Tunes, on this machine's GPU, the problems whose configs ship with hone.
#
#   scripts/tune-shipped.sh [stream] [benchmark] [ranges] [gemm] [layers] [patterns] [examples]
#                           [opencl] [irregular] [prp] [-- TUNE_OPTIONS]
#
# With no set named it tunes all of them. After a change to the generated code,
# `hone tune --refresh` on each back end is enough.
set -euo pipefail
cd "$(dirname "$0")/.."
build=${HONE_BUILD_DIR:-build}

sets=()
while [[ $# -gt 0 && $1 != -- ]]; do sets+=("$1") && shift; done
[[ $# -gt 0 ]] && shift
extra=("$@")
[[ ${#sets[@]} -gt 0 ]] || sets=(stream benchmark ranges gemm layers patterns examples opencl irregular prp)

tune() { "$build/bin/hone" tune --configs tuned_configs "$@" "${extra[@]}"; }

# Reads lines of "type transpose rows cols", and tunes them in one process, which keeps its kernels.
tune_gemv() {
  local file
  file=$(mktemp)
  awk 'BEGIN { printf "{\"format\": \"hone-problems\", \"version\": 1, \"problems\": [" }
       { printf "%s{\"workload\": \"gemv\", \"problem\": {\"type\": \"%s\", \"transpose\": %s, \"rows\": %s, \"cols\": %s}}",
                (NR > 1 ? "," : ""), $1, $2, $3, $4 }
       END { print "]}" }' >"$file"
  tune --problems "$file" "$@"
  rm "$file"
}

benchmark_shapes() {
  printf "$1 $2 %s\n" "851 933" "4096 4096" "11008 4096" "16384 16384" "8191 8193" \
    "100000 100" "1000000 16" "4000000 3" "100 100000" "16 1000000"
}

for set in "${sets[@]}"; do
  case $set in
    stream) tune stream --type f64,f32 --device cuda --budget 120 ;;
    benchmark)
      for type in f32 f64; do benchmark_shapes $type false && benchmark_shapes $type true; done |
        tune_gemv --device cuda --budget 600
      ;;
    ranges)
      # i32 and bf16 need little time, since they start from f32 and f16.
      for run in f32:120s f64:45s f16:40s i32:20s bf16:20s; do
        tune gemv --all --type "${run%:*}" --device cuda --time "${run#*:}"
      done
      tune gemm --all --type bf16 --transpose-a=false --transpose-b --device cuda --time 4m
      tune gemm --all --type f32 --transpose-a=false --transpose-b --device cuda --time 2m
      # The other forms start from those two.
      for form in {bf16,f16,f32}:{false,true}:{false,true}; do
        IFS=: read -r type a b <<<"$form"
        [[ $form == bf16:false:true || $form == f32:false:true ]] ||
          tune gemm --all --type "$type" --transpose-a="$a" --transpose-b="$b" --device cuda --time 40s
      done
      ;;
    gemm)
      "$build/bench/gemm_vs_cublas" --problems | while read -ra problem; do
        tune gemm "${problem[@]}" --device cuda --budget 200
      done
      ;;
    layers)
      for file in bench/tiles/{attention,rows}.json; do tune --problems "$file" --device cuda --budget 40; done
      # Of each dimension, the later forms start from the first.
      for form in bf16:128:true:3m bf16:64:false:3m {bf16,f16}:128:false:1s f16:128:true:1s bf16:64:true:1s; do
        IFS=: read -r type dim causal time <<<"$form"
        tune attention --all --type "$type" --dim "$dim" --causal="$causal" --device cuda --time "$time"
      done
      for name in softmax rms_norm cross_entropy; do tune $name --all --type bf16 --device cuda --time 2m; done
      ;;
    patterns)
      tune --problems bench/patterns/problems.json --device cuda --budget 60
      for form in {scan,select}:{u32:25s,f32:3s} histogram:u8:25s transpose:{f32:35s,i32:3s}; do
        IFS=: read -r name type time <<<"$form"
        tune "$name" --all --type "$type" --device cuda --time "$time"
      done
      ;;
    examples)
      example() { "$build/examples/kernels_tool" tune "$@" --device cuda --configs examples/tuned_configs "${extra[@]}"; }
      example linear_gelu --m 4096 --n 4096 --k 4096 --time 60s
      example rms_norm --rows 16384 --cols 4096 --budget 40
      example transpose --rows 8192 --cols 8192 --budget 40
      example heat --nz 512 --ny 512 --nx 512 --budget 40
      example softmax --type f32 --budget 40
      example local_attention --batch 4 --heads 16 --queries 4096 --budget 24
      example local_attention --batch 1 --heads 16 --queries 16384 --budget 24
      ;;
    opencl)
      tune stream --type f64,f32 --device opencl --budget 16
      benchmark_shapes f32 false | tune_gemv --device opencl --budget 48
      ;;
    irregular)
      for part in tsp benchmark grid ranks opencl; do bench/irregular/tune-shipped.sh $part "${extra[@]}"; done
      ;;
    prp)
      for part in default benchmark large grid opencl; do bench/prp/tune-shipped.sh $part "${extra[@]}"; done
      ;;
    *) echo "unknown set '$set'; valid sets: stream, benchmark, ranges, gemm, layers, patterns, examples, opencl, irregular, prp" >&2 && exit 2 ;;
  esac
done
