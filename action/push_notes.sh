#!/usr/bin/env bash
# Pushes what was recorded.
# shellcheck source=action/runner.sh
source "$(dirname "${BASH_SOURCE[0]}")/runner.sh"
: "${GATE_PROGRAM:?}"

muzzled "$GATE_PROGRAM" notes push ||
  refuse "could not push the notes; the job needs the permission contents: write"
