#!/usr/bin/env bash
# Fetches with the token, so that the step that builds needs none. A failure only warns: that step
# finds out what is really missing, and says so in the report.
# shellcheck source=action/runner.sh
source "$(dirname "${BASH_SOURCE[0]}")/runner.sh"
: "${GATE_PROGRAM:?}" "${GATE_BASE?}"

muzzled "$GATE_PROGRAM" fetch ${GATE_BASE:+"--base=$GATE_BASE"} ||
  annotate warning "could not fetch; the log says why"
