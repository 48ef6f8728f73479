#!/usr/bin/env bash
# Downloads or builds flopgate, unless the cache had it, and installs what it needs to run.
# shellcheck source=action/runner.sh
source "$(dirname "${BASH_SOURCE[0]}")/runner.sh"
# shellcheck source=action/packages.sh
source "$(dirname "${BASH_SOURCE[0]}")/packages.sh"
# shellcheck source=action/release.sh
source "$(dirname "${BASH_SOURCE[0]}")/release.sh"
: "${GATE_INSTALLATION:?}" "${GATE_BUILDS:?}"

install_packages() {
  command -v apt-get >/dev/null || refuse "without apt, install these yourself: $*"
  apt_install "$@" || refuse "cannot install these with apt: $*"
}

# Each is in the package of its name. Those that are there, from wherever, cost no time in apt.
install_programs() {
  local program missing=()
  for program in "$@"; do
    command -v "$program" >/dev/null || missing+=("$program")
  done
  ((${#missing[@]} == 0)) || install_packages ca-certificates "${missing[@]}"
}

# fetch URL FILE. Without such a file it fails silently; otherwise it says why.
fetch() {
  local status
  status=$(curl --silent --show-error --fail --location --retry 2 \
    --connect-timeout 10 --max-time 300 --write-out '%{http_code}' --output "$2" "$1" \
    2>"$2.error") && return
  [[ $status == 404 ]] || annotate warning "cannot download $1: $(tail -n 1 "$2.error")"
  return 1
}

# is_listed NAME SHA256SUMS, of the text on standard input
is_listed() {
  grep -qxF "$(sha256sum | cut -c 1-64)  $1" "$2"
}

# Fails if no release holds a program that was built from these sources for this processor.
download() {
  local repository=${GATE_REPOSITORY-${GITHUB_ACTION_REPOSITORY:-}} name release folder
  [[ -n $repository ]] || return 1
  name=flopgate-linux-$(uname -m)
  release=${GITHUB_SERVER_URL:?}/$repository/releases/download
  release+=/v$(cd "$GITHUB_ACTION_PATH" && project_version)
  folder=$(mktemp -d "$RUNNER_TEMP/flopgate-release-XXXXXX")
  if ! fetch "$release/SHA256SUMS" "$folder/sums" || ! grep -q "  $name\$" "$folder/sums" ||
    ! (cd "$GITHUB_ACTION_PATH" && list_sources) | is_listed SOURCES "$folder/sums" ||
    ! fetch "$release/$name" "$folder/program"; then
    echo "No $name of these sources is at $release, so it is built"
    return 1
  fi
  is_listed "$name" "$folder/sums" <"$folder/program" ||
    refuse "$release/$name does not match its checksum; run the job again, or set the input program"
  install -D "$folder/program" "$GATE_INSTALLATION/bin/flopgate" ||
    refuse "cannot write to $GATE_INSTALLATION"
  # It needs no package.
  touch "$GATE_INSTALLATION/packages"
  rm -r "$folder"
  echo "Downloaded $release/$name, and verified its checksum"
}

# With none of the job's own compilers and flags, which may suit only this runner's processor.
isolated() {
  local name kept=()
  for name in FLOPGATE_SOURCES https_proxy HTTPS_PROXY no_proxy NO_PROXY; do
    [[ ! -v $name ]] || kept+=("$name=${!name}")
  done
  env -i PATH=/usr/bin:/bin "${kept[@]}" "$@"
}

# Their names change with each release of the distribution.
packages_of_libraries() {
  isolated ldd "$1" | sed -n 's|.*=> .*/\([^/ ]*/[^/ ]*\).*|*/\1|p' |
    xargs -d '\n' dpkg-query --search | sed -n 's/^\([^ :]*\):.*/\1/p' | sort -u
}

build() {
  local folder
  command -v apt-get >/dev/null ||
    refuse "without apt, use a released ref, or install flopgate yourself and set the input program"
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

echo "::group::Install flopgate"
programs=(curl jq) # curl brings libcurl, under whichever name
if [[ $GATE_BUILDS != false ]] && command -v apt-get >/dev/null; then
  programs+=(ccache)
  # Valgrind counts only where ptrace is forbidden.
  if grep -qs '^[23]' /proc/sys/kernel/yama/ptrace_scope; then programs+=(valgrind); fi
fi
install_programs "${programs[@]}"
[[ -e $GATE_INSTALLATION/packages ]] || download || build
mapfile -t packages <"$GATE_INSTALLATION/packages"
((${#packages[@]} == 0)) || install_packages ca-certificates curl "${packages[@]}"
echo "::endgroup::"
"$GATE_INSTALLATION/bin/flopgate" --version
echo "$GATE_INSTALLATION/bin" >>"$GITHUB_PATH"
