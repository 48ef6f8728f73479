#!/usr/bin/env bash
# Shows the report where no token is needed, and so for forks too.
# shellcheck source=action/runner.sh
source "$(dirname "${BASH_SOURCE[0]}")/runner.sh"
: "${GATE_FOLDER:?}"

cat "$GATE_FOLDER/report/report.md" >>"$GITHUB_STEP_SUMMARY"
# One branch may have several pull requests; this tells the workflow for forks which was judged.
jq -r '.pull_request.number // empty' "$GITHUB_EVENT_PATH" >"$GATE_FOLDER/report/pull-request"
jq -r -f "$GITHUB_ACTION_PATH/action/annotations.jq" "$GATE_FOLDER/report/report.json"
