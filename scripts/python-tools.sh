#!/usr/bin/env bash
# Makes a virtual environment with what it takes to build and lint the Python package, and prints
# its folder.
set -euo pipefail

tools=${XDG_CACHE_HOME:-$HOME/.cache}/hone-tools
wanted=('nanobind~=3.1.0' 'scikit-build-core~=1.2.0' 'ruff~=0.14.0' 'mypy~=1.18.0' 'numpy<2.5' types-tqdm)
if [[ $(cat "$tools/wanted" 2>/dev/null) != "${wanted[*]}" ]] || ! "$tools/bin/python" -c '' 2>/dev/null; then
  python3 -m venv --clear "$tools" >&2
  "$tools/bin/pip" install --quiet --disable-pip-version-check "${wanted[@]}" >&2
  echo "${wanted[*]}" >"$tools/wanted"
fi
echo "$tools"
