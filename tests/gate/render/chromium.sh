#!/usr/bin/env bash
# Runs headless Chromium with a fresh profile, and cut off from the network.
set -euo pipefail

profile=$(mktemp -d)
trap 'rm -rf "$profile"' EXIT

# The flags keep it from looking up hosts; a namespace, where one may be made, from anything more.
offline=(unshare --map-root-user --net)
"${offline[@]}" true 2>/dev/null || offline=()

HOME=$profile DBUS_SESSION_BUS_ADDRESS=disabled: DBUS_SYSTEM_BUS_ADDRESS=disabled: \
  "${offline[@]}" chromium --headless --no-sandbox --disable-gpu --disable-dev-shm-usage \
  --user-data-dir="$profile" --no-first-run --no-proxy-server --disable-background-networking \
  --disable-component-update --host-resolver-rules='MAP * ~NOTFOUND' --window-size=1280,900 "$@"
