#!/usr/bin/env bash
# Builds the kernels for aarch64, and runs their tests under qemu-user. Arguments go to ctest.
# It needs Debian, whose arm64 libraries it unpacks in build-arm/ without installing them.
set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../.."

for tool in aarch64-linux-gnu-g++ qemu-aarch64 apt-get; do
  if ! command -v "$tool" >/dev/null; then
    echo "TEST SKIPPED: testing for Arm needs $tool"
    exit 0
  fi
done

readonly folder=$PWD/build-arm
readonly libraries=$folder/libraries

unpack_libraries() {
  local state=$folder/apt package
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state"
    -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=true)
  mkdir -p "$state"/{lists,archives}/partial
  touch "$state/status"
  # One unreachable source must not stop a download from the others.
  "${apt[@]}" update || true
  "${apt[@]}" install --yes --download-only --no-install-recommends libhwy-dev libbenchmark-dev
  for package in "$state"/archives/lib{hwy,benchmark}*.deb; do
    dpkg-deb --extract "$package" "$libraries.partial"
  done
  mv "$libraries.partial" "$libraries"
  rm -rf "$state"
}

[[ -d $libraries ]] || unpack_libraries
cmake --preset release -B "$folder" --log-level=WARNING -DFLOPGATE_BUILD_GATE=OFF \
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
  -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_PREFIX_PATH="$libraries/usr" \
  "-DCMAKE_CROSSCOMPILING_EMULATOR=qemu-aarch64;-L;/usr/aarch64-linux-gnu;-cpu;neoverse-n1" >/dev/null
cmake --build "$folder" --target kernel_tests paged_tests
ctest --test-dir "$folder" --output-on-failure --no-tests=error -R '^(kernel|paged)_tests$' "$@"
