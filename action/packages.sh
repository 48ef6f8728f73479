# shellcheck shell=bash
# What it takes to build the gate on Debian or Ubuntu, for the Action and for ./dev.

is_debian() {
  grep -qsx 'ID=debian' /etc/os-release
}

gate_packages=(
  g++ cmake ninja-build pkgconf libboost-dev libcli11-dev libcsv-dev libcurl4-openssl-dev libdw-dev
  libgit2-dev libpcre2-dev libyaml-cpp-dev rapidjson-dev
)
# On Ubuntu 22.04 these are absent or too old, and cmake/Pinned.cmake downloads them.
if grep -qs '_CODENAME=jammy$' /etc/os-release; then
  gate_packages+=(ca-certificates)
else
  gate_packages+=(libfmt-dev libtomlplusplus-dev libzycore-dev libzydis-dev)
fi

# Installs those of its arguments that are missing. It prints to standard error alone.
apt_install() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  local install=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive
    apt-get install -y -qq --no-install-recommends "${missing[@]}")
  # An update takes longer than most installs, so only when the lists turn out to be stale.
  "${install[@]}" &>/dev/null && return
  # One unreachable source must not stop an install from the others.
  "${as_root[@]}" apt-get update -qq >&2 || true
  "${install[@]}" >/dev/null
}
