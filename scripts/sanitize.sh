#!/usr/bin/env bash
# Builds with sanitizers and runs the tests. Each file is compiled alone, which also finds the
# includes that a unity build lets a file leave out.
#
#   sanitize.sh address|thread [CTEST_OPTIONS]      `address` includes undefined behaviour
set -euo pipefail
cd "$(dirname "$0")/.."

case ${1:-} in
  address) flags='-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS' ;;
  thread) flags='-fsanitize=thread' ;;
  *) echo "usage: $0 address|thread [CTEST_OPTIONS]" >&2 && exit 2 ;;
esac
folder=$PWD/build-$1

scripts/install-packages.sh tests fuzz
# Some tests replace operator new, which the thread sanitizer allows only if it is a shared library.
link=
[[ $1 == address ]] ||
  link="-shared-libsan -Wl,-rpath,$(dirname "$(clang++-19 -print-file-name="libclang_rt.tsan-$(uname -m).so")")"
cmake -G Ninja -B "$folder" --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_BUILD_TYPE=None \
  -DCMAKE_CXX_FLAGS="-O1 -g1 -fno-omit-frame-pointer $flags" -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
  -DCMAKE_EXE_LINKER_FLAGS="$link" -DHONE_BUILD_TESTS=ON -DHONE_UNITY_BUILD=OFF
cmake --build "$folder" --parallel "$(nproc)"

# A worker that dies counts as a config that crashed, and a test may not notice. So reports go to
# files. Kernels that fault on purpose must die of their signal.
reports=$folder/reports
rm -rf "$reports" && mkdir "$reports"
options=log_path=$reports/report:handle_segv=0:handle_sigbus=0:handle_sigfpe=0:allocator_may_return_null=1
export ASAN_OPTIONS=$options UBSAN_OPTIONS=$options:print_stacktrace=1
export LSAN_OPTIONS=suppressions=$PWD/tests/support/leaks.supp:print_suppressions=0
export TSAN_OPTIONS=$options:die_after_fork=0:suppressions=$PWD/tests/support/races.supp

# Two tests build programs of their own, and some measure memory, of which a sanitizer holds on to much.
left_out='^(packages|released|tuner\.memory\..*)$'
status=0
ctest --test-dir "$folder" --output-on-failure --parallel "$(nproc)" -E "$left_out" "${@:2}" || status=1
if compgen -G "$reports/*" >/dev/null; then
  cat "$reports"/*
  status=1
fi
exit $status
