#!/usr/bin/env bash
# Runs a command that reports itself skipped only for lack of a GPU or of NVRTC.
# With HONE_TEST_REQUIRE_GPU=1 that is a failure.
#
#   needs-gpu.sh COMMAND [ARGUMENT...]
"$@"
status=$?
if ((status == 77)) && [[ ${HONE_TEST_REQUIRE_GPU:-} == 1 ]]; then
  echo "failed, since HONE_TEST_REQUIRE_GPU=1: ${1##*/} was skipped for the reason above" && exit 1
fi
exit $status
