#!/usr/bin/env bash
# Builds flopgate, unless the cache had it, and installs what it needs to run.
# shellcheck source=action/runner.sh
source "$(dirname "${BASH_SOURCE[0]}")/runner.sh"
# shellcheck source=action/packages.sh
source "$(dirname "${BASH_SOURCE[0]}")/packages.sh"
: "${GATE_INSTALLATION:?}" "${GATE_BUILDS:?}"

install_packages() {
  apt_install "$@" ||
    refuse "cannot install those packages; the Action needs Ubuntu 24.04, Debian 12 or later"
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
  install_packages "${gate_packages[@]}"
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
install_packages "${packages[@]}"
echo "::endgroup::"
"$GATE_INSTALLATION/bin/flopgate" --version
echo "$GATE_INSTALLATION/bin" >>"$GITHUB_PATH"
