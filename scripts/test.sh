#!/usr/bin/env bash
# Builds everything and runs the tests. Its arguments go to CTest, such as `-R dsl`.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-packages.sh tests
tools=$(scripts/python-tools.sh)
scripts/build.sh -DHONE_BUILD_TESTS=ON -DHONE_PYTHON=ON -DPython_EXECUTABLE="$tools/bin/python" \
  ${CI:+-DHONE_WARNINGS_AS_ERRORS=ON}
ctest --test-dir build --output-on-failure --parallel "$(nproc)" "$@"
