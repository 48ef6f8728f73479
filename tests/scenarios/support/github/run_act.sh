#!/usr/bin/env bash
# run_act.sh MOCK_FOLDER SCRATCH ACT ARGS...
# Runs act beside the mock, on a network that has only loopback: every start of act opens a socket
# toward the outside, and no flag stops that.
set -euo pipefail

if [[ $1 != --inside ]]; then
  exec unshare -n --map-root-user bash "$0" --inside "$@"
fi
readonly mock=$2 scratch=$3 act=$4 url=http://127.0.0.1:8765
here=$(dirname "$(readlink -f "$0")")
shift 4

ip link set lo up
python3 -B "$here/server.py" "$mock" 8765 &
readonly server=$!
trap 'kill "$server"' EXIT
until (: </dev/tcp/127.0.0.1/8765) 2>/dev/null; do
  kill -0 "$server"
  sleep 0.02
done

# Each run starts on a fresh runner.
rm -rf "${scratch:?}/home"
mkdir "$scratch/home"
env -i PATH=/usr/local/bin:/usr/bin:/bin HOME="$scratch/home" ACT_DISABLE_VERSION_CHECK=1 \
  DOCKER_HOST="unix://$scratch/none.sock" \
  "$act" "$@" -P ubuntu-24.04=-self-hosted \
  --action-offline-mode --no-cache-server --container-daemon-socket - \
  --local-repository "actions/cache@v6=$here/actions/cache" \
  --local-repository "actions/upload-artifact@v7=$here/actions/upload-artifact" \
  --local-repository "actions/download-artifact@v8=$here/actions/download-artifact" \
  --env "STORE=$scratch/store" --env GITHUB_REPOSITORY=acme/demo --env "GITHUB_API_URL=$url" \
  --env "GITHUB_SERVER_URL=$url" --env "GITHUB_GRAPHQL_URL=$url/graphql" 2>&1 |
  grep -v -e LocalRepositoryCache -e " Pre "
