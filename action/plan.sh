#!/usr/bin/env bash
# Checks the inputs before anything slow is done, and tells the later steps what to do.
# shellcheck source=action/runner.sh
source "$(dirname "${BASH_SOURCE[0]}")/runner.sh"
: "${GATE_COMMAND?}" "${GATE_SHARD?}" "${GATE_KEY?}" "${GATE_COMMENT?}"
: "${GATE_CACHE?}" "${GATE_PROGRAM?}" "${GATE_DIRECTORY?}" "${GATE_JOB?}"

# Without the white space and capitals that YAML lets through.
normal() {
  local text=${1,,}
  echo "${text//[[:space:]]/}"
}

# is_on INPUT VALUE
is_on() {
  case $(normal "$2") in
    true) return 0 ;;
    false) return 1 ;;
    *) refuse "$1 is '$2'; write true or false" ;;
  esac
}

check_command() {
  case $1:$GITHUB_EVENT_NAME in
    check:* | report:* | comment:workflow_run) ;;
    comment:*) refuse "the command comment is for workflow_run; check comments by itself" ;;
    record:pull_request* | record:merge_group)
      refuse "the command record is for pushes: the commit of a $GITHUB_EVENT_NAME may never land"
      ;;
    record:*) ;;
    *) refuse "command is '$GATE_COMMAND'; write check, report, comment or record" ;;
  esac
}

check_shard() {
  [[ $command == check ]] || refuse "shard goes with the command check, not $command"
  if [[ ! $1 =~ ^([1-9][0-9]{0,3})/([1-9][0-9]{0,3})$ ]] ||
    ((BASH_REMATCH[1] > BASH_REMATCH[2])); then
    refuse "shard is '$GATE_SHARD'; write I/N, with I from 1 to N"
  fi
}

# A container's user does not own the workspace, and the checkout's trust in it ends with its step.
check_repository() {
  local said folder
  said=$(git -C "$GATE_DIRECTORY" rev-parse --git-dir 2>&1) && return
  if [[ $said == *safe.directory* ]]; then
    for folder in "$GATE_DIRECTORY" "${GITHUB_WORKSPACE:-.}"; do
      git config --global --add safe.directory "$(realpath -- "$folder")" || true
    done
    said=$(git -C "$GATE_DIRECTORY" rev-parse --git-dir 2>&1) && return
  fi
  refuse "git finds no repository; run actions/checkout first, with git installed"$'\n'"$said"
}

# A binary runs only with the libraries that it was built against.
installation_key() {
  cd "$GITHUB_ACTION_PATH" || return
  {
    cat /etc/os-release
    uname -m
    find CMakeLists.txt cmake gate action action.yml -type f -print0 |
      LC_ALL=C sort -z | xargs -0 sha256sum
  } | sha256sum | cut -c 1-32
}

plan_program() {
  local found name
  if [[ -n $GATE_PROGRAM ]]; then
    found=$(type -P -- "$GATE_PROGRAM") ||
      refuse "program is '$GATE_PROGRAM', and there is no such program"
    set_output program "$(realpath -- "$found")"
    return
  fi
  # A copy that init wrote has its program beside it.
  if [[ -f $GITHUB_ACTION_PATH/flopgate ]]; then
    chmod +x "$GITHUB_ACTION_PATH/flopgate"
    set_output program "$(realpath "$GITHUB_ACTION_PATH/flopgate")"
    return
  fi
  set_output repository "${GATE_REPOSITORY:-}"
  name=flopgate-program-$(installation_key)
  set_output installation-key "$name"
  set_output installation "$RUNNER_TEMP/$name"
  set_output program "$RUNNER_TEMP/$name/bin/flopgate"
}

# Build folders are left out: each job's fresh packages would make flopgate discard them.
plan_cache() {
  local home=${XDG_CACHE_HOME:-$HOME/.cache}/flopgate system
  # -march=native makes other code on another processor.
  system=$({
    cat /etc/os-release
    grep -E '^(model|cpu family|cache size|flags|CPU (part|implementer)|Features)' /proc/cpuinfo |
      sort -u
  } | sha256sum | cut -c 1-16)-$(uname -m)
  set_output cache-key "flopgate-builds-$system-$key="
  set_output cache-paths "$home/ccache"$'\n'"$home/builds/*/shared"
  # All shards build the same.
  [[ -n $shard && $shard != 1/* ]] || set_output saves-cache true
}

[[ $(uname) == Linux ]] || refuse "flopgate runs on Linux only"
command=$(normal "${GATE_COMMAND:-check}")
shard=$(normal "$GATE_SHARD")
key=${GATE_KEY:-default}
check_command "$command"
[[ -z $shard ]] || check_shard "$shard"
[[ $key =~ ^[A-Za-z0-9_.+-]{1,64}$ ]] ||
  refuse "key is '$key'; write 1 to 64 letters, digits and any of - _ . +"
[[ -d $GATE_DIRECTORY ]] ||
  refuse "working-directory is '$GATE_DIRECTORY', and there is no such folder"

builds=false
if [[ $command == check || $command == record ]]; then
  builds=true
  check_repository
fi
if is_on cache "${GATE_CACHE:-true}" && $builds; then plan_cache; fi
if is_on comment "${GATE_COMMENT:-true}" && [[ -z $shard && $command != record ]] &&
  [[ $GITHUB_EVENT_NAME == pull_request* || $command == comment ]]; then
  set_output comments true
fi
plan_program
set_output command "$command"
set_output shard "$shard"
set_output key "$key"
set_output builds "$builds"
# Each job saves caches under keys of its own, and restores the latest of any job.
job="${GITHUB_WORKFLOW:-} $GATE_JOB $command $shard"
set_output job "$(sha256sum <<<"$job" | cut -c 1-12)"
folder=$(mktemp -d "$RUNNER_TEMP/flopgate-XXXXXX")
set_output folder "$folder"
artifact=flopgate-$key
if [[ -n $shard ]]; then
  # No shard replaces another, or a pass could hide a failure. This file tells run.sh whose it is.
  attempt=${GITHUB_RUN_ATTEMPT:-1}
  artifact+=" shard ${shard/\// of }, from $GATE_JOB, attempt $attempt, ${folder##*-}"
  mkdir "$folder/report"
  echo "$attempt $job" >"$folder/report/job"
fi
set_output artifact "$artifact"
