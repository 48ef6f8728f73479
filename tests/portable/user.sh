#!/usr/bin/env bash
# user.sh FILE PROJECT...: what a new user does with the one file. It runs inside a root.
set -euo pipefail
readonly file=$1
shift
mkdir -p "$HOME/bin"

# exits STATUS COMMAND...
exits() {
  local status=0
  echo "\$ ${*:2}"
  "${@:2}" 2>&1 | tee "$HOME/said" || status=$?
  [[ $status == "$1" ]] || fail "that exited $status, not $1"
}

said() {
  grep -qE "$1" "$HOME/said" || fail "that did not say: $1"
}

fail() {
  echo "FAILED: $1" >&2
  exit 1
}

for project in "$@"; do
  echo "==== $project, with $(git --version) on $(uname -m)"
  cp -r "/portable/$project" "$HOME"
  cd "$HOME/$project"
  git init -q
  git checkout -q -b main
  git add .
  git -c user.name=user -c user.email=user@localhost commit -q -m start
  case $project in
    plain) options=(--command ./bench) ;;
    script) options=(--command ./work.sh) ;;
    *) options=() ;;
  esac

  exits 0 install "$file" "$HOME/bin/flopgate"
  exits 0 flopgate init "${options[@]}"
  exits 0 flopgate check
  said PASS

  # The probes, too, must need nothing but the file.
  [[ $project != cmake ]] ||
    printf "\n[[rule]]\nmatch = '*'\nexecuted = true\nmemory_tolerance = '5%%'\n" >>flopgate.toml
  git add .
  git -c user.name=user -c user.email=user@localhost commit -q -m gate
  sed -i 's/\b100\b/400/' work.*
  exits 1 flopgate check
  said 'worse.*time|time.*worse'
  if [[ $project == cmake ]]; then
    said executed_flops
    said 'work\.cpp:[0-9]+'
  fi
done
