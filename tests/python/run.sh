#!/usr/bin/env bash
# Builds the wheel, installs it in a new virtual environment outside the checkout, and runs pytest.
#
#   run.sh SOURCE_DIR BUILD_DIR PYTHON [CMAKE_OPTION...]
set -euo pipefail
source_dir=$1 build_dir=$2 python=$3
work=$(mktemp -d)
# Beside the main build and with its options, so that ccache has every object already.
wheel_build=$build_dir-wheel
trap 'rm -rf "$work" "$wheel_build"' EXIT
unset HONE_CONFIGS HONE_WORKER HONE_NVRTC PYTHONPATH
export PIP_DISABLE_PIP_VERSION_CHECK=1 PYTHONDONTWRITEBYTECODE=1
export CCACHE_BASEDIR=$source_dir CCACHE_NOHASHDIR=1

CMAKE_ARGS="${*:4}" "$python" -m pip wheel --quiet --no-build-isolation --no-deps \
  --wheel-dir "$work" -Cbuild-dir="$wheel_build" "$source_dir"
rm -rf "$wheel_build"

cd "$work"
"$python" -m venv venv
venv/bin/pip install --quiet --no-compile ./hone_tuner-*.whl pytest pandas jsonschema jax 'torch~=2.11.0'
HONE_BUILD_DIR=$build_dir venv/bin/pytest -q -rs -p no:cacheprovider --basetemp "$work/tests" \
  "$source_dir/tests/python"
