#!/usr/bin/env bash
# Builds hone in build-conda/ with conda-forge's current compiler, CMake and libraries, and runs the
# quick tests. Its arguments go to CTest. Remove the environment to get later versions.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=${XDG_CACHE_HOME:-$HOME/.cache}/hone-conda
[[ -x $tools/bin/g++ ]] ||
  scripts/conda-environment.sh "$tools" gxx cmake ninja fmt eigen libboost-devel cli11 nlohmann_json nlopt gmp \
    xxhash zlib doctest ocl-icd opencl-headers pocl-cpu
export PATH=$tools/bin:$PATH

cmake -G Ninja -B build-conda --log-level=WARNING -DCMAKE_CXX_COMPILER="$tools/bin/g++" \
  -DCMAKE_PREFIX_PATH="$tools" -DCMAKE_BUILD_RPATH="$tools/lib" -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON \
  -DHONE_MPI=OFF -DHONE_BUILD_TESTS=ON
cmake --build build-conda --parallel "$(nproc)" \
  --target hone first_kernel dsl_host_tests machine_tests runtime_tests search_tests workload_tests
quick='^(dsl\.host|machines\.(host|nvidia|doctor\.opencl)|runtime\.opencl|search|workloads\.opencl)$'
ctest --test-dir build-conda --output-on-failure --no-tests=error --parallel "$(nproc)" -R "$quick" "$@"
