#!/usr/bin/env bash
# inside.sh ROOT ARCH PROJECT...: tries the one file in a root. run.sh gives it namespaces of its
# own, so its mounts, servers and emulator end with it, and it has no network but loopback.
set -euo pipefail
readonly root=$1 arch=$2 here=$PWD/tests/portable file=/portable/flopgate-linux-$2
shift 2
scratch=$(mktemp -d)
readonly scratch
trap 'rm -rf "$scratch"' EXIT

fail() {
  echo "FAILED: $1" >&2
  exit 1
}

in_root() {
  env -i HOME=/home PATH=/home/bin:/usr/bin:/bin "$(command -v chroot)" "${as_user[@]}" "$root" "$@"
}

comment() {
  in_root env GITHUB_API_URL="https://$1" GITHUB_TOKEN=token GITHUB_REPOSITORY=acme/demo \
    GITHUB_EVENT_NAME=pull_request GITHUB_EVENT_PATH=/home/event.json \
    flopgate comment /home/report.json 2>&1
}

comments() {
  jq '.comments | length' "$scratch/state.json"
}

start_servers() {
  local head
  head=$(printf 'a%.0s' {1..40})
  jq -n --arg head "$head" '{number: 7, pull_request: {head: {sha: $head}}}' >"$root/home/event.json"
  jq -n --arg head "$head" '{schema: 1, verdict: "pass", head: {commit: $head}, checks: []}' \
    >"$root/home/report.json"
  jq -n --arg head "$head" '{forge: "github", token: "token", login: "github-actions[bot]", prefix: "",
    read_only: false, comments: [], faults: [],
    pulls: {"7": {state: "open", sha: $head, owner: "acme", repository_id: 1, ref: "change"}}}' \
    >"$scratch/state.json"
  openssl req -x509 -newkey ed25519 -nodes -subj /CN=forge.test \
    -addext subjectAltName=DNS:forge.test -keyout "$scratch/key" -out "$scratch/trusted" 2>/dev/null
  cat "$scratch/trusted" >>"$scratch/key"
  ip link set lo up
  /usr/bin/python3 -B tests/scenarios/support/forges/server.py "$scratch" 8765 &
  /usr/bin/python3 -B "$here/network.py" "$scratch/key" 8765 &
  for _ in {1..300}; do
    (: </dev/tcp/127.0.0.1/8765 && : </dev/tcp/127.0.0.1/443) 2>/dev/null && return
    sleep 0.1
  done
  fail "the servers did not start"
}

# With the certificates where Debian keeps them, and then where RHEL does.
comment_over_https() {
  local bundle
  start_servers
  echo 'nameserver 127.0.0.1' >"$root/etc/resolv.conf"
  echo 'hosts: files myhostname dns' >"$root/etc/nsswitch.conf"
  for bundle in ssl/certs/ca-certificates.crt pki/tls/certs/ca-bundle.crt; do
    echo "==== a comment over HTTPS, trusting /etc/$bundle"
    rm -rf "$root"/etc/{ssl,pki}
    install -D -m 644 /etc/ssl/certs/ca-certificates.crt "$root/etc/$bundle"
    [[ $(comment forge.test) == *certificate* ]] || fail "it trusted an unknown certificate"
    cat "$scratch/trusted" >>"$root/etc/$bundle"
    [[ $(comment other.test) == *certificate* ]] || fail "it trusted another host's certificate"
    [[ $(comments) == 0 ]] || fail "it commented without trust"
    comment forge.test
    [[ $(comments) == 1 ]] || fail "it did not comment"
    jq '.comments = []' "$scratch/state.json" >"$scratch/next"
    mv "$scratch/next" "$scratch/state.json"
  done
}

found=$(find "$root" -regextype egrep -regex '.*/lib(git2|Zydis|dw|csv|fmt|yaml-cpp|toml[a-z]*)\.so.*')
[[ -z $found ]] || fail "the root is not bare: $found"
rm -rf "$root/portable"
cp -r "$here" "$root/portable"
cp "dist/flopgate-linux-$arch" "$root$file"
chmod -R a+rX "$root/portable"
mount --rbind /dev "$root/dev"
mount -t proc proc "$root/proc"
mount -t tmpfs tmpfs "$root/home"
as_user=(--userspec 1000:1000)
if [[ $arch != "$(uname -m)" ]]; then
  as_user=()
  mount -t binfmt_misc binfmt_misc /proc/sys/fs/binfmt_misc
  cat "/usr/lib/binfmt.d/qemu-$arch.conf" >/proc/sys/fs/binfmt_misc/register
else
  chown 1000:1000 "$root/home"
fi
in_root bash /portable/user.sh "$file" "$@"
comment_over_https
