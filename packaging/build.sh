#!/usr/bin/env bash
# build.sh [ARCH...]: leaves in dist/ the static program, a Debian package and a wheel for each of
# x86_64 and aarch64, with their notices and checksums.
set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.."
source action/packages.sh
source action/release.sh

# Unpacked for each processor, and never installed.
readonly libraries=(
  libboost-dev libbz2-dev libc6-dev libcli11-dev libcsv-dev libdw-dev libhttp-parser-dev libpcre2-dev
  libssl-dev libyaml-cpp-dev libzstd-dev rapidjson-dev zlib1g-dev
)
declare -rA debian_name=([x86_64]=amd64 [aarch64]=arm64)
native=$(uname -m)
version=$(project_version)
readonly native version

install_tools() {
  local tools=(g++ git cmake ninja-build pkgconf ca-certificates python3-wheel)
  [[ $arch == "$native" ]] || tools+=("g++-${arch/_/-}-linux-gnu" qemu-user-static)
  apt_install "${tools[@]}"
}

unpack_libraries() {
  local state=$folder/apt package
  local apt=(apt-get -qq -o "APT::Architecture=${debian_name[$arch]}"
    -o "APT::Architectures=${debian_name[$arch]}" -o "Dir::State=$state"
    -o "Dir::State::status=$state/status" -o "Dir::Cache=$state"
    -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=true)
  rm -rf "$folder"
  mkdir -p "$state"/{lists,archives}/partial
  touch "$state/status"
  # One unreachable source must not stop a download from the others.
  "${apt[@]}" update || true
  "${apt[@]}" install --yes --download-only --no-install-recommends "${libraries[@]}"
  for package in "$state"/archives/*.deb; do
    dpkg-deb --extract "$package" "$root"
    # shellcheck disable=SC2016 # dpkg's own fields
    dpkg-deb --show --showformat '${Package} ${source:Package} ${source:Version}\n' "$package"
  done >"$root.packages"
  find "$root" -name '*.so' -delete
  rm -r "$state"
  echo "${libraries[*]}" >"$root.asked"
}

# -B puts the unpacked glibc before the compiler's own copy, which gets no security updates.
toolchain() {
  cat <<END
set(CMAKE_C_COMPILER $arch-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER $arch-linux-gnu-g++)
set(CMAKE_SYSROOT "$root")
set(CMAKE_FIND_ROOT_PATH "$folder/pinned")
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_EXE_LINKER_FLAGS_INIT "-static-pie -s '-B$root/usr/lib/$arch-linux-gnu'")
set(ENV{PKG_CONFIG_LIBDIR} "$root/usr/lib/$arch-linux-gnu/pkgconfig:$root/usr/share/pkgconfig")
END
  [[ $arch == "$native" ]] || cat <<END
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR $arch)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-$arch-static)
END
}

build_program() {
  [[ $(cat "$root.asked" 2>/dev/null) == "${libraries[*]}" ]] || unpack_libraries
  toolchain >"$folder/toolchain.cmake"
  cmake --preset gate -B "$folder" --log-level=WARNING --toolchain "$folder/toolchain.cmake" \
    -DFLOPGATE_STATIC=ON "-DCPACK_DEBIAN_PACKAGE_ARCHITECTURE=${debian_name[$arch]}" >/dev/null
  cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
  install "$folder/flopgate" "dist/flopgate-linux-$arch"
  packaging/notices.sh "$folder" >"$folder/NOTICES.txt"
  cp "$folder/NOTICES.txt" "dist/NOTICES-$arch.txt"
}

build_debian_package() {
  cpack --config "$folder/CPackConfig.cmake" -B "$folder" >/dev/null
  cp "$folder/flopgate_${version}_${debian_name[$arch]}.deb" dist/
  # Where earlier versions left it.
  [[ $arch != "$native" ]] ||
    install -D -m 644 -t build-gate "dist/flopgate_${version}_${debian_name[$arch]}.deb"
}

build_wheel() {
  local wheel=$folder/wheel info=$folder/wheel/flopgate-$version.dist-info
  rm -rf "$wheel"
  install -D "$folder/flopgate" "$wheel/flopgate-$version.data/scripts/flopgate"
  install -D -m 644 "$folder/NOTICES.txt" "$info/NOTICES.txt"
  cat - README.md >"$info/METADATA" <<END
Metadata-Version: 2.1
Name: flopgate
Version: $version
Summary: CI regression gate for FLOPs and performance
Description-Content-Type: text/markdown

END
  cat >"$info/WHEEL" <<END
Wheel-Version: 1.0
Generator: flopgate
Root-Is-Purelib: false
Tag: py3-none-manylinux2014_$arch
Tag: py3-none-manylinux_2_17_$arch
Tag: py3-none-musllinux_1_1_$arch
END
  /usr/bin/python3 -m wheel pack --dest-dir dist "$wheel" >/dev/null
}

if (($# > 0)); then
  processors=("$@")
elif is_debian; then
  processors=(x86_64 aarch64)
else
  echo "dev: building for $native alone: only Debian's sources have both processors' libraries" >&2
  processors=("$native")
fi
for arch in "${processors[@]}"; do
  [[ -v debian_name[$arch] ]] || {
    echo "dev: there is no package for '$arch'; name x86_64 or aarch64" >&2
    exit 2
  }
done

rm -rf dist
mkdir dist
for arch in "${processors[@]}"; do
  folder=$PWD/build-package/$arch
  root=$folder/root
  install_tools
  build_program
  build_debian_package
  build_wheel
done
list_sources >dist/SOURCES
cd dist
sums=$(sha256sum -- *)
tee SHA256SUMS <<<"$sums"
