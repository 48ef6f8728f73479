#!/usr/bin/env bash
# Builds flopgate, unless the cache had it, and installs what it needs to run.
# shellcheck source=action/runner.sh
source "$(dirname "${BASH_SOURCE[0]}")/runner.sh"
: "${GATE_INSTALLATION:?}" "${GATE_BUILDS:?}"

readonly build_packages=(
  g++ cmake ninja-build pkgconf libboost-dev libcapstone-dev libcli11-dev libcurl4-openssl-dev
  libfmt-dev libgit2-dev libjsoncpp-dev libtomlplusplus-dev rapidjson-dev
)

apt_install() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  # One unreachable source must not stop an install from the others.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" ||
    refuse "cannot install ${missing[*]}; the Action needs Ubuntu 24.04, Debian 12 or later"
}

# With none of the job's own compilers and flags, which may suit only this runner's processor.
isolated() {
  env -i PATH=/usr/bin:/bin "$@"
}

# Their names change with each release of the distribution.
packages_of_libraries() {
  isolated ldd "$1" | sed -n 's|.*=> .*/\([^/ ]*/[^/ ]*\).*|*/\1|p' |
    xargs -d '\n' dpkg-query --search | sed -n 's/^\([^ :]*\):.*/\1/p' | sort -u
}

build() {
  local folder
  folder=$(mktemp -d "$RUNNER_TEMP/flopgate-build-XXXXXX")
  apt_install "${build_packages[@]}"
  isolated cmake -S "$GITHUB_ACTION_PATH" -B "$folder" -G Ninja -DCMAKE_BUILD_TYPE=Release \
    -DFLOPGATE_BUILD_KERNELS=OFF -DFLOPGATE_BUILD_TESTS=OFF
  isolated cmake --build "$folder" --target flopgate --parallel "$(nproc)"
  install -D --strip "$folder/flopgate" "$GATE_INSTALLATION/bin/flopgate"
  packages_of_libraries "$folder/flopgate" >"$folder/packages"
  # Last, as it marks a whole installation.
  mv "$folder/packages" "$GATE_INSTALLATION/packages"
  rm -r "$folder"
}

command -v apt-get >/dev/null ||
  refuse "without apt, install flopgate and jq yourself, and set the input program"
echo "::group::Install flopgate"
[[ -s $GATE_INSTALLATION/packages ]] || build
mapfile -t packages <"$GATE_INSTALLATION/packages"
packages+=(ca-certificates curl jq) # curl brings libcurl, under whichever name
[[ $GATE_BUILDS == false ]] || packages+=(ccache valgrind)
apt_install "${packages[@]}"
echo "::endgroup::"
"$GATE_INSTALLATION/bin/flopgate" --version
echo "$GATE_INSTALLATION/bin" >>"$GITHUB_PATH"
