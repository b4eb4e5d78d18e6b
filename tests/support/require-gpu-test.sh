#!/usr/bin/env bash
# With HONE_TEST_REQUIRE_GPU=1, a missing GPU or NVRTC is a failure, and missing data is still a skip.
#
#   require-gpu-test.sh SOURCE_DIR BUILD_DIR
set -euo pipefail
tests=$2/tests/prp_tests
on_device=("$tests" "--test-case=the smallest exponents*")
# Hides whatever this machine has, apart from PoCL.
export CUDA_VISIBLE_DEVICES=-1 HONE_NVRTC=/nonexistent OCL_ICD_VENDORS=pocl.icd
unset HONE_TEST_DATA OCL_ICD_FILENAMES

# expect MODE STATUS TEXT COMMAND...
expect() {
  local output status=0
  output=$(HONE_TEST_REQUIRE_GPU=$1 "${@:4}" 2>&1) || status=$?
  [[ $status == "$2" && $output == *"$3"* ]] ||
    { echo "${*:4}, in mode $1: expected status $2 and '$3', got $status and: $output" && exit 1; }
}

fails_only_if_required() {
  expect 0 77 "skipped: $1" "${@:2}"
  expect 1 1 "failed, since HONE_TEST_REQUIRE_GPU=1" "${@:2}"
  expect 1 1 "$1" "${@:2}"
}

fails_only_if_required "there is no device 'cuda'" env HONE_TEST_BACKEND=cuda "${on_device[@]}"
fails_only_if_required "there is no NVRTC" "$tests" --test-suite=nvrtc
fails_only_if_required "no GPU" "$1/tests/support/needs-gpu.sh" sh -c 'echo skipped: no GPU; exit 77'
expect 1 1 "which is not a GPU" env HONE_TEST_BACKEND=opencl "${on_device[@]}"
expect 1 77 "skipped: set HONE_TEST_DATA" "$tests" --test-suite=real_files
