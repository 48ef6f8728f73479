#!/bin/sh
# Times `flopgate check` on a repository of many small files, in which the head edits one.
# "Checking out" lasts from flopgate's start until its first build begins.
#
# usage: bench/checkout/scale.sh FLOPGATE [FILES]
set -eu
flopgate=$(realpath "$1")
files=${2:-200000}
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
export XDG_CACHE_HOME="$folder/cache"
git init -q -b main "$folder/project"
cd "$folder/project"

cat > flopgate.toml << END
[build]
commands = ["date +%s.%N >> '$folder/builds'"]
[[model]]
name = "tiny"
config = "model.toml"
seq = [128]
END
printf '%s\n' 'hidden_size = 64' 'vocab_size = 100' '[[layer]]' 'count = 1' 'heads = 1' \
  'mlp_width = 0' > model.toml
awk -v files="$files" 'BEGIN {
  print "commit refs/heads/main\ncommitter a <a@localhost> 0 +0000\ndata 0"
  for (i = 0; i < files; i++) {
    printf "M 100644 inline src/%d/%d/%d.c\ndata <<END\nint f%d;\nEND\n", i / 5000, i / 100, i, i
  }
}' | git fast-import --quiet
git reset -q --hard
commit() {
  git add -A
  git -c user.name=a -c user.email=a@localhost -c gc.auto=0 commit -qm "$1"
}
commit base
git checkout -qb change
echo 'int g;' >> src/0/0/0.c
commit head

timed() {
  rm -f "$folder/builds"
  sync
  start=$(date +%s.%N)
  "$flopgate" check > "$folder/log" 2>&1 || { cat "$folder/log"; exit 1; }
  awk -v what="$1" -v start="$start" -v end="$(date +%s.%N)" 'NR == 1 {
    printf "%-18s checking out %.1f s, whole check %.1f s\n", what, $1 - start, end - start
  }' "$folder/builds"
}
# Files that were written in the last three seconds are read again in every check.
sleep 3
git status -s
timed "empty cache"
for _ in 1 2 3; do timed "nothing changed"; done
echo 'int h;' >> src/0/0/1.c
timed "one more edit"
