#!/usr/bin/env bash
# Times each commit of a range, and writes a table of µs with a row for each commit and a column for
# each problem. Run it anywhere in a git repository that builds a program with hone's commands.
#
#   bench-history.sh [OPTIONS] RANGE -- BENCH_ARGUMENTS
#
#   --output FILE    the table (default: bench.csv)
#   --build COMMAND  builds a commit, in its root (default: CMake, into build/)
#   --program PATH   the program, from a commit's root (default: the one in build/ with the workload)
#   --retry          builds again the commits that did not build
#
# The commits are checked out of a clone in hone's cache folder. The results stay there too, so the
# same command goes on where it stopped.
set -euo pipefail

usage() { sed -n '2,/^set /s/^# \?//p' "${BASH_SOURCE[0]}"; }
refuse() { echo "bench-history: $1" >&2 && exit 2; }

output=bench.csv program='' retry=false range=''
# shellcheck disable=SC2016
build='cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build --parallel "$(nproc)"'
while (($# > 0)) && [[ $1 != -- ]]; do
  case $1 in
    --output | --build | --program)
      (($# > 1)) || refuse "$1 needs a value"
      printf -v "${1#--}" %s "$2" && shift ;;
    --output=* | --build=* | --program=*)
      name=${1%%=*} && printf -v "${name#--}" %s "${1#*=}" ;;
    --retry) retry=true ;;
    -h | --help) usage && exit 0 ;;
    -*) refuse "unknown option '$1'; valid options: --output, --build, --program, --retry" ;;
    *) [[ -z $range ]] || refuse "unexpected word '$1'; the arguments of bench go after --"
      range=$1 ;;
  esac
  shift
done
[[ -n $range && $# -gt 1 ]] || refuse "expected RANGE -- BENCH_ARGUMENTS, such as HEAD~5.. -- gemv"
shift
arguments=("$@")
for word in "${arguments[@]}"; do
  case ${word%%=*} in
    --label | --results | --pivot | --csv | --json) refuse "${word%%=*} is set by this script" ;;
  esac
done

repository=$(git rev-parse --path-format=absolute --git-common-dir) || refuse "run it in a git repository"
commits=$(git rev-list --reverse --topo-order "$range" --) || refuse "'$range' is not a range of commits"
[[ -n $commits ]] || refuse "'$range' holds no commit"
[[ -w $(dirname -- "$output") && ! -d $output ]] || refuse "$output: cannot be written"
origin=$(git remote get-url origin 2>/dev/null || echo "$repository")
# In a hook, these would point every git command below at the caller's checkout.
# shellcheck disable=SC2046
unset $(git rev-parse --local-env-vars)

key=$(printf '%s\0' "$repository" "$PWD" "$HOSTNAME" "${HONE_DEVICE-}" "${HONE_CONFIGS-}" "$build" \
  "$program" "${arguments[@]}" | sha256sum | cut -c1-16)
state=$(realpath -m -- "${HONE_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/hone}/history/$key")
tree=$state/tree
mkdir -p "$state"
exec 9>"$state/lock"
flock -n 9 || refuse "the same command is running already"

# The clone borrows the repository's objects, and so has every commit at no cost.
rm -rf "$state/clone" "$tree"
git clone --quiet --bare --shared "$repository" "$state/clone"
git -C "$state/clone" remote set-url origin "$origin"
trap 'rm -rf "$state/clone" "$tree"' EXIT
trap 'exit 130' INT
trap 'exit 143' TERM
if command -v ccache >/dev/null; then
  export CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER-ccache}
fi

# Each worktree is new, and at the same path, so that a compiler cache serves them all.
check_out() {
  rm -rf "$tree"
  git -C "$state/clone" worktree add --quiet --force --detach "$tree" "$1" &&
    git -C "$tree" submodule update --quiet --init --recursive
}

# Runs no file but those that hold hone's command line.
find_program() {
  [[ -z $program ]] || { [[ -x $tree/$program ]] && echo "$tree/$program"; return; }
  local file
  while IFS= read -r -d '' file; do
    grep -qF 'An autotuner for GPU kernels.' "$file" || continue
    [[ ${arguments[0]} == -* || $("$file" list --json) == *"\"name\": \"${arguments[0]}\""* ]] &&
      echo "$file" && return
  done < <(find "$tree/build/bin" "$tree/build" -type f -executable -print0 2>/dev/null)
  return 1
}

# Leaves COMMIT.csv, with a heading and a row, or COMMIT.broken. A run that fails may be the
# machine's fault, so what it gave is left in COMMIT.partial, and it is tried again the next time.
measure() {
  local at=$state/$1 found status=0
  rm -f "$at.broken" "$at.partial"
  check_out "$1" >"$at.log" 2>&1 || { echo "cannot be checked out; see $at.log" && return; }
  (cd "$tree" && bash -c "$build") >>"$at.log" 2>&1 || status=$?
  ((status != 130 && status != 143)) || exit "$status"
  ((status == 0)) || { touch "$at.broken" && echo "does not build; see $at.log" && return; }
  found=$(find_program) ||
    { echo "has no ${program:-program with ${arguments[0]} in build/}; see --program" && return; }
  if HONE_CONFIGS=${HONE_CONFIGS:-$tree/tuned_configs} "$found" bench "${arguments[@]}" \
    --label "${1:0:12}" --results "$at.rows.csv" --pivot --csv >"$at.partial" 2>>"$at.log"; then
    mv "$at.partial" "$at.csv"
    tail -n 1 "$at.csv" | cut -d, -f2-
  else
    echo "bench failed: $(tail -n 1 "$at.log")"
  fi
}

# Joins the commits' tables on their headings. Cells keep their quotes.
write_table() {
  local commit
  for commit in $commits; do
    echo "${commit:0:12}"
    cat "$state/$commit".{csv,partial} 2>/dev/null | sed -n '1s/^/>/p; 2s/^/>/p' || true
  done | awk '
    function cells(line, into,  count, pieces, n, i, open) {
      n = split(line, pieces, ",")
      for (i = 1; i <= n; ++i) {
        if (open) into[count] = into[count] "," pieces[i]; else into[++count] = pieces[i]
        if (gsub(/"/, "\"", pieces[i]) % 2) open = !open
      }
      return count
    }
    !/^>/ { commit[++rows] = $0; named = 0; next }
    !named { named = cells($0, names); next }
    { cells($0, times)
      for (i = 2; i <= named; ++i) {
        if (!(names[i] in column)) { column[names[i]] = ++columns; heading = heading "," names[i] }
        cell[rows, column[names[i]]] = times[i]
      } }
    END { print "commit" heading
      for (r = 1; r <= rows; ++r) {
        line = commit[r]
        for (c = 1; c <= columns; ++c) line = line "," cell[r, c]
        print line
      } }' >"$state/table"
  cp -- "$state/table" "$output"
}

total=$(wc -l <<<"$commits") number=0 timed=0
for commit in $commits; do
  printf '[%d/%d] %s: ' $((++number)) "$total" \
    "$(git -C "$state/clone" log -1 --abbrev=12 --format='%h %s' "$commit")" >&2
  if [[ -e $state/$commit.csv ]]; then
    echo "timed before" >&2
  elif [[ -e $state/$commit.broken ]] && ! $retry; then
    echo "did not build before; --retry builds it again" >&2
  else
    measure "$commit" >&2 </dev/null 9>&-
    write_table
  fi
  [[ ! -e $state/$commit.csv ]] || timed=$((timed + 1))
done
write_table
echo "$output: $timed of $total commits timed; their rows and logs are in $state" >&2
((timed > 0))
