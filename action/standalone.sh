#!/usr/bin/env bash
# standalone.sh FOLDER [OWNER/REPOSITORY]
# Installs flopgate as FOLDER/bin/flopgate, in a job that cannot run the Action. It takes the
# matching release of that repository on GitHub, or else builds these sources.
set -euo pipefail

sources=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
GITHUB_ACTION_PATH=$sources GITHUB_SERVER_URL=https://github.com GITHUB_PATH=/dev/null \
  GITHUB_ACTION_REPOSITORY=${2:-} GATE_REPOSITORY=${2:-} RUNNER_TEMP=${1:?name a folder} \
  GATE_INSTALLATION=$1 GATE_BUILDS=true bash "$sources/action/install.sh"
