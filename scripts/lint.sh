#!/usr/bin/env bash
# Runs clang-format and clang-tidy on all C++, and ruff and mypy on all Python.
# It needs the build that scripts/test.sh makes.
# A file that passed is not checked again until it, a header of it, or its flags change.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-packages.sh lint
git ls-files -z -co --exclude-standard '*.cpp' '*.hpp' ':!tests/released' |
  xargs -0 clang-format-19 --dry-run --Werror

tools=$(scripts/python-tools.sh)
mapfile -t python < <(git ls-files -co --exclude-standard '*.py' '*.pyi')
"$tools/bin/ruff" check --no-cache "${python[@]}"
"$tools/bin/ruff" format --no-cache --check "${python[@]}"
mapfile -t typed < <(printf '%s\n' "${python[@]}" | grep -v '^tests/python/')
"$tools/bin/mypy" --cache-dir build/mypy "${typed[@]}"

export passed=${XDG_CACHE_HOME:-$HOME/.cache}/hone-lint
mkdir -p "$passed"

# Takes a compile command, which ends with "-o OBJECT -c SOURCE".
tidy() {
  local source=${1##* -c } object=${1##* -o } inputs key
  mapfile -t inputs < <(ninja -C build -t deps "${object%% *}" | sed -n 's/^    //p')
  key=$({
    clang-tidy-19 --version
    echo "${1//$PWD/}"
    (cd build && cat ../.clang-tidy "$source" "${inputs[@]}") | sed "s|$PWD||g"
  } | sha256sum | cut -c1-40)
  [[ -e $passed/$key ]] && return
  clang-tidy-19 -p build --quiet --config-file=.clang-tidy --extra-arg=-w "$source" 2> >(grep -v 'warnings generated' >&2) || return 1
  # A file that was not built has no list of headers to go by.
  ((${#inputs[@]} == 0)) || touch "$passed/$key"
}
export -f tidy

sed -n 's/^  "command": "\(.*\)",$/\1/p' build/compile_commands.json | grep -vE '_embedded_[0-9a-f]*\.cpp$|/nanobind/src/' |
  xargs -d '\n' -n 1 -P "$(nproc)" bash -c 'tidy "$1"' _
echo "the linters found nothing"
