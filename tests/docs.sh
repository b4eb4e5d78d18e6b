#!/usr/bin/env bash
# Every code block in the docs is real: C++, Python, OpenCL, CMake and sbatch blocks are excerpts of files that
# the tests build or run, and the `hone` commands of sh blocks run, on small problems.
#
#   docs.sh SOURCE_DIR BUILD_DIR
set -euo pipefail
cd "$1"
pages=("$PWD"/README.md "$PWD"/docs/*.md)

# Prints each block of a language on one line, without white space at the ends of its lines.
blocks() {
  awk -v fence="\`\`\`$1" '$0 == fence { inside = 1; text = ""; next }
    inside && $0 == "```" { inside = 0; print text; next }
    inside { gsub(/^ +| +$/, ""); if ($0 != "") text = text $0 "\037" }' "${pages[@]}"
}
built=$(cat examples/*.[ch]pp examples/{hand_written,slurm}/* examples/python/*.* tests/dsl/extras/manual_test.cpp tests/package/project/CMakeLists.txt | sed -E 's/^ +| +$//g; /^$/d' | tr '\n' '\037')
count=0
while IFS= read -r block; do
  [[ $built == *"$block"* ]] || { echo "no example holds: ${block//$'\037'/$'\n'}" && exit 1; }
  count=$((count + 1))
done < <(blocks cpp && blocks cmake && blocks sbatch && blocks opencl && blocks python)
((count > 0))

for page in "${pages[@]}"; do
  while IFS= read -r link; do
    [[ -e $(dirname "$page")/$link ]] || { echo "$page: broken link $link" && exit 1; }
  done < <(grep -oP '\]\(\K(?!http)[^)# ]+(?=[)#])' "$page")
done

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
commands=$(blocks sh | tr '\037' '\n' | grep -E '^(\w+=\S+ )?build/(bin|examples)/')
cd "$work" && ln -s "$2" build && ln -s "$1/examples" examples
export HONE_DEVICE=opencl HONE_CACHE_DIR=$work/cache
bash -euxc "$commands" >/dev/null
