#!/usr/bin/env bash
# Fuzzes readers with libFuzzer, under AddressSanitizer and UndefinedBehaviorSanitizer.
#
#   scripts/fuzz.sh SECONDS [NAME]...      NAME is a file of tests/fuzz/ (default: all)
#
# An input that fails lands in tests/fuzz/corpus/NAME/, where the tests replay it from then on.
set -euo pipefail
cd "$(dirname "$0")/.."

[[ ${1:-} =~ ^[0-9]+$ ]] || { echo "usage: $0 SECONDS [NAME]..." >&2 && exit 2; }
seconds=$1
shift
names=("$@")
((${#names[@]} > 0)) || mapfile -t names < <(ls tests/fuzz/corpus)

scripts/install-packages.sh tests fuzz
cmake -G Ninja -B build/fuzz -DHONE_BUILD_TESTS=ON -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_BUILD_TYPE=None \
  -DCMAKE_CXX_FLAGS='-g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all' >/dev/null
cmake --build build/fuzz --target "${names[@]/#/fuzz_}"
for name in "${names[@]}"; do
  mkdir -p "build/fuzz/grown/$name"
  "build/fuzz/tests/fuzz_$name" -max_total_time="$seconds" -timeout=10 -verbosity=0 -print_final_stats=1 \
    -artifact_prefix="tests/fuzz/corpus/$name/" "build/fuzz/grown/$name" "tests/fuzz/corpus/$name"
done
