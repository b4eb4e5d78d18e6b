#!/usr/bin/env bash
# How often `hone compare` flags a kernel with a planted slowdown of about 5%, and an unchanged one.
# Each side of a comparison is a process of its own, and every option has its default.
#
#   compare_rates.sh [RUNS [PROGRAM]]
set -euo pipefail
runs=${1:-20} tool=${2:-build/tests/research_tool}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The launch's fixed cost does not grow, so 5% more time takes a little more than 5% more work.
declare -A extra=([base]=0 [unchanged]=0 [slowed]=0.055) flagged=([unchanged]=0 [slowed]=0)
for ((run = 1; run <= runs; ++run)); do
  for side in base unchanged slowed; do
    EXTRA_WORK=${extra[$side]} "$tool" bench columns --n 2097152 --config guard=true \
      --label "$side-$run" --results "$work/rows.csv" >/dev/null 2>"$work/log" ||
      { cat "$work/log" >&2 && exit 1; }
  done
  for side in unchanged slowed; do
    status=0
    table=$("$tool" compare "base-$run" "$side-$run" --results "$work/rows.csv" 2>/dev/null) || status=$?
    ((status < 2)) || exit "$status"
    flagged[$side]=$((flagged[$side] + status))
    echo "$side $run: ${table##*$'\n'}"
  done
done
echo "flagged: ${flagged[slowed]} of $runs slowed, and ${flagged[unchanged]} of $runs unchanged"
