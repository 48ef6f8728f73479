#!/usr/bin/env bash
# Applies each patch in regressions/ to a scratch copy of this working tree, and runs the gate on it.
# The gate must stop a patch with an "Expect:" line, and a failing part of its report must match
# that expression. It must pass any other patch every time. "Filter:" narrows the benchmarks.
#
# Usage: regressions.sh [--whole] [NAME...]     --whole ignores the filters
#
# FLOPGATE  the program; build/flopgate by default
# REPEATS   how often a harmless patch is checked; 10 by default
set -euo pipefail
here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
root=$(dirname "$(dirname "$here")")
flopgate=$(realpath "${FLOPGATE:-$root/build/flopgate}")
readonly here root flopgate repeats=${REPEATS:-10}

die() {
  echo "regressions: $1" >&2
  exit 2
}

whole=false
if [[ ${1:-} == --whole ]]; then
  whole=true
  shift
fi
patches=()
for name in "$@"; do
  [[ -f $here/regressions/$name.patch ]] || die "there is no regressions/$name.patch"
  patches+=("$here/regressions/$name.patch")
done
((${#patches[@]} > 0)) || patches=("$here"/regressions/*.patch)
[[ -x $flopgate ]] || die "$flopgate is missing; run ./dev build"
[[ $repeats =~ ^[1-9][0-9]*$ ]] || die "REPEATS must be a number from 1 on"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/copy"
cp -R "$root"/{kernels,baselines,flopgate.toml} "$scratch/copy"
cd "$scratch/copy"
git init --quiet
git add --all
git -c user.name=flopgate -c user.email=flopgate@example.invalid -c commit.gpgsign=false \
  commit --quiet --no-verify --message base

header() {
  sed -n "s/^$1: //p" "$2"
}

# Sets `status`, and leaves the report in the scratch folder.
check() {
  local filter
  filter=$(header Filter "$1")
  [[ $whole == false ]] || filter='*'
  status=0
  "$flopgate" check --base HEAD --suite 'attention*' --filter "$filter" \
    --json "$scratch/report.json" >"$scratch/report.txt" 2>&1 || status=$?
}

# What the report says of the checks that did not pass.
failures() {
  jq --compact-output '.checks[] | select(.status | IN("worse", "changed", "error"))' \
    "$scratch/report.json"
}

summary=()
result=0
for patch in "${patches[@]}"; do
  name=$(basename "$patch" .patch)
  printf '\n== %s: %s\n' "$name" "$(head -n 1 "$patch")"
  git reset --quiet --hard
  git apply "$patch" || die "$name.patch no longer applies; bring it up to date"
  expected=$(header Expect "$patch")
  if [[ -n $expected ]]; then
    check "$patch"
    cat "$scratch/report.txt"
    if ((status != 0)) && grep --quiet --extended-regexp -- "$expected" <(failures); then
      summary+=("ok      $name: stopped with exit status $status, naming '$expected'")
    else
      summary+=("MISSED  $name: exit status $status, and no failure names '$expected'")
      result=1
    fi
    continue
  fi
  passed=0
  for ((run = 1; run <= repeats; run++)); do
    check "$patch"
    if ((status == 0)); then
      passed=$((passed + 1))
      echo "run $run: $(grep ^PASS "$scratch/report.txt")"
    else
      cat "$scratch/report.txt"
    fi
  done
  if ((passed == repeats)); then verdict='ok    '; else verdict=FAILED result=1; fi
  summary+=("$verdict  $name: passed $passed of $repeats times")
done

echo
printf '%s\n' "${summary[@]}"
exit "$result"
