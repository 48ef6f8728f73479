#!/usr/bin/env bash
# act.sh SCRATCH SERVER_URL EVENT WORKFLOW ARGS...
# Runs a workflow on this machine, with stand-ins for GitHub's own actions. Start it only on a
# network that has just loopback: act opens a socket toward the outside, and no flag stops that.
set -euo pipefail

readonly scratch=$1 url=$2 event=$3 workflow=$4
here=$(dirname "$(readlink -f "$0")")
shift 4
[[ $(ip -o link show up | cut -d' ' -f2) == lo: ]] || exit 2

# There is no Docker and no apt here.
sed -E '/^ +container: /d; s/run: (sudo )?apt-get .*/run: "true"/' "$workflow" >"$scratch/workflow.yml"
stand_ins=()
while read -r action; do
  stand_ins+=(--local-repository "$action=$here/${action%@*}")
done < <(cat "$workflow" "$here/../../../../action.yml" | sed -E 's,/(restore|save)@,@,' |
  grep -oE 'actions/(cache|[a-z]+-artifact)@[0-9a-f]{40}' | sort -u)

# Each run starts on a fresh runner.
rm -rf "${scratch:?}/home"
mkdir "$scratch/home"
env -i PATH=/usr/local/bin:/usr/bin:/bin HOME="$scratch/home" ACT_DISABLE_VERSION_CHECK=1 \
  DOCKER_HOST="unix://$scratch/none.sock" \
  "$(command -v act)" "$event" -W "$scratch/workflow.yml" -e "$scratch/event.json" \
  -P ubuntu-24.04=-self-hosted -P ubuntu-24.04-arm=-self-hosted -P ubuntu-latest=-self-hosted \
  -P docker=-self-hosted --action-offline-mode --no-cache-server --container-daemon-socket - \
  "${stand_ins[@]}" --env "STORE=$scratch/store" --env GITHUB_REPOSITORY=acme/demo \
  --env "GITHUB_API_URL=$url" --env "GITHUB_SERVER_URL=$url" --env "GITHUB_GRAPHQL_URL=$url/graphql" \
  "$@" 2>&1 | grep -v -e LocalRepositoryCache -e " Pre "
