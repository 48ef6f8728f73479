#!/usr/bin/env bash
# Runs check, report or record. The verdict is an output, so that the later steps still run.
# shellcheck source=action/runner.sh
source "$(dirname "${BASH_SOURCE[0]}")/runner.sh"
: "${GATE_PROGRAM:?}" "${GATE_COMMAND:?}" "${GATE_FOLDER:?}" "${GATE_SHARD?}"
: "${GATE_BASE?}" "${GATE_ARGS?}"
export -n "${!GATE_@}" # they are not for the project's build

readonly report=$GATE_FOLDER/report/report
readonly evidence=$GATE_FOLDER/report/evidence.json
readonly outputs=(
  --json "$report.json" --markdown "$report.md" --html "$report.html" --junit "$report.xml"
)

# xargs reads quotes and backslashes as a shell does, and expands nothing.
add_users_arguments() {
  xargs --no-run-if-empty printf '%s\0' <<<"${GATE_ARGS//$'\r'/}" >"$GATE_FOLDER/arguments" ||
    refuse "args has a quote that is not closed on its line"
  mapfile -d '' -t -O "${#arguments[@]}" arguments <"$GATE_FOLDER/arguments"
}

# Of a job that was run again, only the last attempt counts, even if it left no report.
add_shards() {
  local -A latest
  local file attempt job
  shopt -s globstar nullglob
  for file in "$GATE_FOLDER"/shards/**/job; do
    read -r attempt job <"$file"
    [[ $attempt =~ ^[1-9][0-9]{0,5}$ && -n $job ]] || refuse "a shard's artifact is damaged"
    [[ $attempt -lt ${latest[$job]:-0} ]] || latest[$job]=$attempt
  done
  for file in "$GATE_FOLDER"/shards/**/job; do
    read -r attempt job <"$file"
    if [[ $attempt == "${latest[$job]}" && -s ${file%job}report.json ]]; then
      arguments+=("${file%job}report.json")
    fi
  done
  ((${#arguments[@]} > 0)) ||
    refuse "no shard left a report; see why in their jobs, and give all jobs the same key"
}

arguments=()
case $GATE_COMMAND in
  check)
    arguments=(${GATE_BASE:+"--base=$GATE_BASE"} ${GATE_SHARD:+"--shard=$GATE_SHARD"})
    # The input `program` may name a version from before this flag.
    [[ $("$GATE_PROGRAM" check --help) != *--evidence* ]] || arguments+=(--evidence "$evidence")
    ;;
  report) add_shards ;;
esac
[[ $GATE_COMMAND == record ]] || arguments+=("${outputs[@]}")
add_users_arguments

# Threaded benchmarks are decided far sooner where their priority may rise. On a hosted runner the
# job has sudo anyway, so this grants the build nothing new.
if [[ ${RUNNER_ENVIRONMENT:-} == github-hosted && $GATE_COMMAND != report ]]; then
  sudo -n prlimit --pid $$ --nice=40 --rtprio=1 2>/dev/null || true
fi

status=0
muzzled "$GATE_PROGRAM" "$GATE_COMMAND" "${arguments[@]}" || status=$?

[[ ! -s $evidence ]] || set_output evidence "$evidence"
if [[ -s $report.json ]]; then
  set_output json "$report.json"
  set_output markdown "$report.md"
  set_output html "$report.html"
  set_output junit "$report.xml"
elif [[ $GATE_COMMAND != record ]]; then
  status=2 # nothing was judged, as with --help
fi
case $status in
  0) set_output verdict pass ;;
  1) set_output verdict fail ;;
  *) set_output verdict error ;;
esac
