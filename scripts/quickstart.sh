#!/usr/bin/env bash
# Builds hone, tunes GEMV on the best device, saves the config, and runs from it.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-packages.sh
# A first build is optimised only lightly, which takes two fifths off its time.
options=(-DHONE_BUILD_TESTS=OFF)
[[ -e build/CMakeCache.txt ]] || options+=(-DCMAKE_BUILD_TYPE=Quick "-DCMAKE_CXX_FLAGS_QUICK=-Og -DNDEBUG")
scripts/build.sh "${options[@]}"

# tuned_configs/ holds what ships with hone, so this run saves elsewhere.
configs=build/tuned_configs
HONE_DEVICE=${HONE_DEVICE:-$(scripts/choose-device.sh build/bin/hone)}
export HONE_DEVICE
set -x
build/bin/hone devices
build/bin/hone tune gemv --time 20s --budget 300 --configs $configs
build/bin/hone run gemv --configs $configs
