#!/usr/bin/env bash
# Makes an environment of conda-forge's packages in a folder.
#
#   conda-environment.sh FOLDER PACKAGE...
set -euo pipefail

conda=$(command -v micromamba mamba conda | head -1) || true
[[ -n $conda ]] || { echo "this needs micromamba, mamba or conda" >&2 && exit 1; }
"$conda" create --yes --quiet --override-channels --channel conda-forge --prefix "$1" "${@:2}" >&2
