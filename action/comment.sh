#!/usr/bin/env bash
# Posts the report, or without one marks the last as outdated. After a fork's run, all that is in
# $GATE_FOLDER is a stranger's.
# shellcheck source=action/runner.sh
source "$(dirname "${BASH_SOURCE[0]}")/runner.sh"
: "${GATE_PROGRAM:?}" "${GATE_COMMAND:?}" "${GATE_FOLDER:?}" "${GATE_KEY:?}"
: "${GATE_AUTHOR?}"

is_plain_file() {
  [[ -f $1 && -s $1 && ! -L $1 ]]
}

readonly report=$GATE_FOLDER/report/report.json claim=$GATE_FOLDER/report/pull-request
arguments=("--key=$GATE_KEY" ${GATE_AUTHOR:+"--author=$GATE_AUTHOR"})
if [[ $GATE_COMMAND == comment ]] && is_plain_file "$claim"; then
  arguments+=("--pr=$(head -c 16 "$claim")")
fi

if ! is_plain_file "$report"; then
  # A fork's job may not, and the gate must not wait long for an API that is down.
  muzzled timeout 60 "$GATE_PROGRAM" comment --outdated "${arguments[@]}" || true
  exit 0
fi

status=0
said=$("$GATE_PROGRAM" comment "$report" "${arguments[@]}" 2>&1) || status=$?
muzzled printf '%s' "$said"
problem=$(sed -n 's/^flopgate: \(warning\|error\): //p' <<<"$said")
if ((status != 0)); then
  problem="could not comment: ${problem:-flopgate exited with status $status}"
  # Only where commenting is the whole job may it fail one.
  [[ $GATE_COMMAND != comment ]] || refuse "$problem"
fi
[[ -z $problem ]] || annotate warning "$problem"
