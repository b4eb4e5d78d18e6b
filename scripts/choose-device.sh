#!/usr/bin/env bash
# Prints the back end that the quickstart uses. A CUDA GPU that lacks a suitable NVRTC gets one.
#
#   choose-device.sh HONE
set -euo pipefail
hone=$1

has_cuda() { "$hone" space stream --device cuda >/dev/null 2>&1; }
has_nvrtc() {
  local said
  said=$("$hone" emit stream --kernel copy --device cuda --target ptx 2>&1) || { echo "$said" >&2 && false; }
}

if ! has_cuda; then
  echo opencl
elif has_nvrtc; then
  echo cuda
elif [[ -z ${HONE_NVRTC:-} ]] && "$(dirname "$0")/install-nvrtc.sh" >&2 && has_nvrtc; then
  echo cuda
else
  echo "NVRTC could not be installed, so the quickstart uses OpenCL, on the GPU if its driver has that" >&2
  echo opencl
fi
