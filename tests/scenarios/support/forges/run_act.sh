#!/usr/bin/env bash
# run_act.sh MOCK_FOLDER SCRATCH EVENT WORKFLOW ARGS...
# Runs act.sh beside the mock, on a network that has only loopback.
set -euo pipefail

if [[ $1 != --inside ]]; then
  exec unshare -n --map-root-user bash "$0" --inside "$@"
fi
readonly mock=$2 scratch=$3
here=$(dirname "$(readlink -f "$0")")
shift 3

ip link set lo up
python3 -B "$here/server.py" "$mock" 8765 &
readonly server=$!
trap 'kill "$server"' EXIT
until (: </dev/tcp/127.0.0.1/8765) 2>/dev/null; do
  kill -0 "$server"
  sleep 0.02
done

bash "$here/act.sh" "$scratch" http://127.0.0.1:8765 "$@"
