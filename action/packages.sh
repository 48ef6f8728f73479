# shellcheck shell=bash
# What it takes to build the gate on Debian or Ubuntu, for the Action and for ./dev.

# shellcheck disable=SC2034 # read by the scripts that source this one
readonly gate_packages=(
  g++ cmake ninja-build pkgconf libboost-dev libcli11-dev libcsv-dev libcurl4-openssl-dev libdw-dev
  libfmt-dev libgit2-dev libpcre2-dev libtomlplusplus-dev libyaml-cpp-dev libzycore-dev libzydis-dev
  rapidjson-dev
)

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
  # One unreachable source must not stop an install from the others.
  "${as_root[@]}" apt-get update -qq >&2 || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}
