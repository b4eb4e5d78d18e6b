#!/usr/bin/env bash
# Runs the device tests of both back ends, and fails if either has no GPU.
#
#   test-gpu.sh [--no-build] [CTEST_OPTIONS]
#
# `-L cuda` or `-L opencl` picks one back end. With --no-build nothing is installed or compiled, so
# the tests can run from a copy of this tree and its build/ on another machine.
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ ${1:-} == --no-build ]]; then
  shift
else
  scripts/install-packages.sh tests
  scripts/build.sh -DHONE_BUILD_TESTS=ON ${CI:+-DHONE_WARNINGS_AS_ERRORS=ON}
fi

[[ -e build/CTestTestfile.cmake ]] || { echo "build/ has no tests; leave out --no-build" >&2 && exit 1; }
# CTest's files and the test programs hold absolute paths.
built_in=$(sed -n 's/^# Source directory: //p' build/CTestTestfile.cmake)
[[ $built_in -ef . ]] || {
  echo "the tests were built in $built_in; make that path a link to $PWD" >&2 && exit 1
}

HONE_TEST_REQUIRE_GPU=1 exec ctest --test-dir build --output-on-failure --no-tests=error -L '^gpu$' "$@"
