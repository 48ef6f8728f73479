#!/usr/bin/env bash
# The last step, and the one that fails the job.
# shellcheck source=action/runner.sh
source "$(dirname "${BASH_SOURCE[0]}")/runner.sh"

case ${GATE_VERDICT?} in
  pass) echo "flopgate: pass" ;;
  fail)
    annotate error "the gate failed; the summary says what to do next"
    exit 1
    ;;
  *) refuse "flopgate stopped with an error; the log says why" ;;
esac
