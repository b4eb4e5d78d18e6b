#!/usr/bin/env bash
# Installs what is missing on Debian 12 or Ubuntu 24.04.
#
#   scripts/install-packages.sh [python] [tests] [lint] [fuzz] [mpi] [slurm]
set -euo pipefail

packages=(g++ cmake ninja-build libboost-dev libcli11-dev libeigen3-dev libfmt-dev libgmp-dev
  libnlopt-cxx-dev libxxhash-dev nlohmann-json3-dev ocl-icd-opencl-dev zlib1g-dev)

# PoCL runs OpenCL on the CPU. With a GPU it is needed for the tests alone.
has_gpu() { [[ -e /dev/nvidiactl ]] || compgen -G '/etc/OpenCL/vendors/*.icd' >/dev/null; }
has_gpu || packages+=(pocl-opencl-icd)

for group in "$@"; do
  case $group in
    tests) packages+=(binutils ccache chromium clang-19 doctest-dev dpkg-dev file fonts-dejavu-core git libopenmpi-dev
      locales oclgrind openmpi-bin pocl-opencl-icd procps python3-dev python3-jsonschema python3-venv) ;;
    python) packages+=(python3-dev python3-venv) ;;
    lint) packages+=(clang-format-19 clang-tidy-19 git python3-venv) ;;
    fuzz) packages+=(libclang-rt-19-dev llvm-19) ;;
    mpi) packages+=(libopenmpi-dev openmpi-bin) ;;
    slurm) packages+=(munge slurm-wlm) ;;
    *) echo "unknown group '$group'; valid groups: python, tests, lint, fuzz, mpi, slurm" >&2 && exit 2 ;;
  esac
done

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian or Ubuntu. Make sure that you have the equivalents of: ${packages[*]}" >&2
  exit 0
fi

missing=()
for package in "${packages[@]}"; do
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

echo "Installing ${missing[*]}"
as_root=()
((EUID == 0)) || as_root=(sudo)
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
