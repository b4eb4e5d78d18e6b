#!/usr/bin/env bash
# Installs NVIDIA's Python packages of NVRTC 12 and its headers in hone's cache folder, where hone
# finds them. That version serves every driver that hone does, and GPUs from Maxwell on.
set -euo pipefail

folder=$(realpath -m "${HONE_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/hone}/nvrtc-package")
tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT
python3 -m venv "$tools" 2>/dev/null || { "$(dirname "$0")/install-packages.sh" python && python3 -m venv "$tools"; }
"$tools/bin/pip" install --quiet --disable-pip-version-check --only-binary :all: --no-deps --upgrade \
  --target "$folder" nvidia-cuda-{nvrtc,runtime,cccl}-cu12
echo "Installed NVRTC 12 in $folder"
