#!/usr/bin/env bash
# What was written against a release, or stored by one, still works with this build once installed.
#
#   run.sh SOURCE_DIR BUILD_DIR [UNITTEST_OPTIONS]
set -euo pipefail
here=$1/tests/package/compatibility

(cd "$1/tests/released" && find . -type f | LC_ALL=C sort | xargs sha256sum) | diff "$here/released.sha256" - ||
  { echo "tests/released/ differs from its checksums: its files are never edited or removed" && exit 1; }

# The prefix is compiled into a user's program, so ccache needs the same one each time.
work=$PWD/released.tmp
rm -rf "$work"
trap 'rm -rf "$work"' EXIT
cmake --install "$2" --prefix "$work/prefix" >/dev/null
# Today's shipped configs must not stand in for stored ones that were not read.
rm -r "$work"/prefix/share/hone/tuned_configs/*

unset HONE_CONFIGS HONE_WORKER
export HONE_DEVICE=opencl HONE_CACHE_DIR=$work/cache
command -v ccache >/dev/null && export CMAKE_CXX_COMPILER_LAUNCHER=ccache
cmake -G Ninja -S "$here" -B "$work/build" -DCMAKE_PREFIX_PATH="$work/prefix" -DCMAKE_CXX_FLAGS=-O0 >/dev/null
cmake --build "$work/build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"

PATH=$work/prefix/bin:$work/build/examples:$PATH \
  python3 -B -m unittest discover --start-directory "$here" --pattern '*_test.py' --verbose "${@:3}"
