#!/usr/bin/env bash
# The shipped CUDA configs follow their schema and match today's generated code, and a tile kernel and a range embed.
#
#   shipped.sh SOURCE_DIR BUILD_DIR
set -euo pipefail
cd "$1"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for file in {.,examples}/tuned_configs/*/*.json tests/released/formats/tuned-configs-*.json tests/runtime/*.json; do
  /usr/bin/python3 -m jsonschema -i "$file" docs/schema/tuned-configs.schema.json
done

check_current() {
  local report
  report=$("$1" status --configs "$2" --stored-devices --json)
  [[ $report == *'"stale": []'* && $report != *'"current": 0'* ]] || {
    echo "stale configs in $2; run 'tune --refresh' on their GPU: $report" && exit 1
  }
}
check_current "$2/bin/hone" tuned_configs
check_current "$2/examples/kernels_tool" examples/tuned_configs

"$2/examples/kernels_tool" tune stencil --height 9 --width 9 --budget 1 --device opencl --configs "$work/configs"
if ! "$2/examples/kernels_tool" embed stencil --configs "$work/configs" --architectures 80,90 \
  --output "$work/embedded.cpp" 2>"$work/log"; then
  cat "$work/log"
  grep -q 'NVRTC was not found' "$work/log" && exit 77
  exit 1
fi
grep -q '", 80, {"\\177ELF' "$work/embedded.cpp"
grep -q '", 90, {"\\177ELF' "$work/embedded.cpp"
c++ -std=c++20 -fsyntax-only -Iruntime/include "$work/embedded.cpp"

# A range's second config brings kernels of its own.
embedded_with_vector() {
  mkdir -p "$work/range/gemv"
  sed "s/\"vector\": 4/\"vector\": $2/" tests/runtime/tuned-ranges-v1.json \
    >"$work/range/gemv/cuda-nvidia-h100-80gb-hbm3-sm90-132cu.json"
  "$1/bin/hone" embed gemv --configs "$work/range" --architectures 90 --output "$work/range.cpp" --json |
    grep -oP '"kernels": \K\d+'
}
(($(embedded_with_vector "$2" 4) > $(embedded_with_vector "$2" 1)))
