#!/usr/bin/env bash
# Sets up another OpenCL runtime for the CPU, and runs the device tests on it alone. It needs the
# build that scripts/test.sh makes.
#
#   test-opencl.sh intel|pocl7 [CTEST_OPTIONS]
#   test-opencl.sh intel|pocl7 -- COMMAND...      runs that command in their place
#
# Intel's comes from PyPI, and PoCL 7 from conda-forge. Both stay in the cache folder.
set -euo pipefail
cd "$(dirname "$0")/.."

runtime=${1:-}
folder=${XDG_CACHE_HOME:-$HOME/.cache}/hone-$runtime
case $runtime in
  intel)
    if [[ ! -e $folder/vendors/intel.icd ]]; then
      scripts/install-packages.sh python
      python3 -m venv --clear "$folder"
      # The runtime needs the compiler's libraries, but does not say so.
      "$folder/bin/pip" install --quiet --disable-pip-version-check 'intel-opencl-rt~=2026.2' 'intel-cmplr-lib-rt~=2026.2'
      mkdir "$folder/vendors" && echo "$folder/lib/libintelocl.so" >"$folder/vendors/intel.icd"
    fi
    export OCL_ICD_VENDORS=$folder/vendors HONE_TEST_SUBGROUP=16
    ;;
  pocl7)
    [[ -e $folder/etc/OpenCL/vendors/pocl.icd ]] || scripts/conda-environment.sh "$folder" 'pocl-cpu=7'
    export OCL_ICD_VENDORS=$folder/etc/OpenCL/vendors
    ;;
  *) echo "usage: $0 intel|pocl7 [CTEST_OPTIONS | -- COMMAND...]" >&2 && exit 2 ;;
esac
unset OCL_ICD_FILENAMES
shift

[[ ${1:-} == -- ]] && exec "${@:2}"
exec ctest --test-dir build --output-on-failure --no-tests=error --parallel "$(nproc)" -L '^opencl$' "$@"
