#!/usr/bin/env bash
# A user's project tunes and runs its own workload in each of the three ways of getting hone.
#
#   run.sh SOURCE_DIR BUILD_DIR
set -euo pipefail
source_dir=$1 build_dir=$2
clang=$(command -v clang++-19 || command -v clang++) || { echo "skipped: there is no clang++" && exit 77; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset HONE_CONFIGS HONE_WORKER
export HONE_DEVICE=opencl HONE_CACHE_DIR=cache CCACHE_BASEDIR=$work CCACHE_NOHASHDIR=1
command -v ccache >/dev/null && export CMAKE_CXX_COMPILER_LAUNCHER=ccache

expect() {
  local wanted=$1 output
  shift
  output=$("$@")
  [[ $output == *"$wanted"* ]] || { echo "$*: expected '$wanted' in: $output" && exit 1; }
}

# Builds the project in a new folder, which it leaves as the current one, and tunes and runs there.
use_hone() {
  echo "== $1"
  mkdir "$work/$1" && cd "$work/$1"
  cp "$source_dir"/tests/package/project/CMakeLists.txt "$source_dir"/examples/row_sums* .
  cmake -G Ninja -B build "${@:2}" >/dev/null
  cmake --build build
  expect '"evaluated": 2' build/tool tune row_sums --rows 300 --cols 500 --budget 2 --json
  expect 'sums[0] = 250 (exact)' build/app
}

check_installed_program() {
  expect '"evaluated": 1' "$1" tune gemv --rows 20 --cols 30 --budget 1 --json
  expect '"match": "exact"' "$1" run gemv --rows 20 --cols 30 --json
  expect '"match": "exact"' "$1" emit gemv --target cuda --json
}

# The files as they are now, committed or not. This build uses clang, and the main one g++.
mkdir "$work/repo"
tar -C "$source_dir" -c CMakeLists.txt LICENSE README.md cmake docs dsl runtime support tuner \
  tuned_configs workloads |
  tar -C "$work/repo" -x
git -C "$work/repo" init -q -b main
git -C "$work/repo" add -A
git -C "$work/repo" -c user.name=test -c user.email=test@example.invalid commit -qm snapshot
use_hone fetched -DHONE_GIT_URL="file://$work/repo" -DCMAKE_CXX_COMPILER="$clang" \
  -DHONE_INSTALL=ON -DHONE_WARNINGS_AS_ERRORS=ON

cmake --install build --prefix "$work/prefix" >/dev/null
cd "$work" && rm -rf fetched repo
use_hone installed -DCMAKE_PREFIX_PATH="$work/prefix"
check_installed_program "$work/prefix/bin/hone"

echo "== the runtime alone needs no optimiser, MPI or CUDA"
if readelf -d build/app | grep -iE 'nlopt|mpi|cuda|nvrtc'; then exit 1; fi

echo "== g++ and clang generate the same source"
for target in cuda opencl; do
  for problem in "stream --type f32,f64 --config vector=2" \
    "gemv --type f32,f64,i32 --transpose=false,true --cols 4,932,100000 --config chunk=3,vector=2" \
    "gemv --transpose=false,true --config baked=true,split=0" \
    "gemm --type bf16,f32 --m 16,1000 --n 777,1024 --transpose-b=false,true" \
    "attention --causal=false,true --queries 3,1000 --keys 5000 --kv-heads 4" \
    {softmax,rms_norm,cross_entropy}" --rows 2,4000 --cols 777,131072,9000000" \
    {scan,select}" --type u32,f64 --n 1e4,5e9" "scan --config window=0" "histogram --bins 256,1000000"; do
    read -ra words <<<"emit $problem --target $target"
    "$build_dir/bin/hone" "${words[@]}" >first.txt 2>/dev/null
    "$work/prefix/bin/hone" "${words[@]}" >second.txt 2>/dev/null
    test -s first.txt && cmp first.txt second.txt
  done
done
expect '"stale": []' "$work/prefix/bin/hone" status --stored-devices --json

echo "== embedded configs need no folder"
cmake -B build >/dev/null && cmake --build build
rm -r tuned_configs
expect 'sums[0] = 250 (exact)' build/app

cd "$work" && rm -rf prefix
cpack --config "$build_dir/CPackConfig.cmake" -B package >/dev/null
dpkg-deb --extract package/hone_0.1.0_*.deb unpacked
use_hone packaged -DCMAKE_PREFIX_PATH="$work/unpacked/usr"
check_installed_program "$work/unpacked/usr/bin/hone"
