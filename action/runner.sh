# shellcheck shell=bash
# Speaking to the Actions runner. Every script of the Action sources this.
set -euo pipefail

random_word() {
  od -An -N16 -tx1 /dev/urandom | tr -d ' \n'
}

# annotate error|warning|notice MESSAGE
annotate() {
  local message=${2//%/%25}
  message=${message//$'\r'/%0D}
  echo "::$1 title=flopgate::${message//$'\n'/%0A}"
}

refuse() {
  annotate error "$1"
  exit 2
}

# set_output NAME VALUE
set_output() {
  local end
  end=$(random_word)
  printf '%s<<%s\n%s\n%s\n' "$1" "$end" "$2" "$end" >>"$GITHUB_OUTPUT"
}

# Runs a command whose output the runner must not take for workflow commands. Both streams go
# down one pipe, so that neither overtakes the line that ends the pause.
muzzled() {
  local word status=0
  word=$(random_word)
  echo "::stop-commands::$word"
  "$@" 2>&1 || status=$?
  printf '\n::%s::\n' "$word"
  return "$status"
}
