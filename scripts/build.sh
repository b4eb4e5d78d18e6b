#!/usr/bin/env bash
# Configures and builds in build/. Its arguments go to CMake. It optimises in full what the
# quickstart has built.
set -euo pipefail
cd "$(dirname "$0")/.."

# So that a build in another folder finds what an earlier one compiled.
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1

options=()
[[ -e build/CMakeCache.txt ]] || options+=(-G Ninja)
grep -qs '^CMAKE_BUILD_TYPE:.*=Quick$' build/CMakeCache.txt && options+=(-DCMAKE_BUILD_TYPE=Release)
command -v ccache >/dev/null && options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
cmake -B build --log-level=WARNING "${options[@]}" "$@"

# nproc does not heed a container's quota.
cores=$(nproc)
read -r quota period < <(cat /sys/fs/cgroup/{cpu.max,cpu/cpu.cfs_{quota,period}_us} 2>/dev/null | xargs)
[[ $quota =~ ^[0-9]+$ ]] && ((quota < cores * period)) && cores=$(((quota + period - 1) / period))
cmake --build build --parallel "$cores"
