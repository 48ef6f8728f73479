#!/usr/bin/env bash
# Builds and tests everything with a current compiler and current libraries, as hosted
# runners have them. They come from conda-forge. Arguments go to ctest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

readonly packages=(
  gcc=15 gxx=15 cmake=4 make ninja pkg-config
  benchmark=1.9 catch2=3 cli11 elfutils fmt jsoncpp pcre2 libboost-devel libcurl libgit2=1.9 libhwy
  rapidjson tomlplusplus yaml-cpp pre-commit
)
# Outside the checkout: CMake keeps no path into a project for the libraries of what it installs.
readonly prefix=${XDG_CACHE_HOME:-$HOME/.cache}/flopgate-toolchain
readonly folder=build-toolchain

if ! command -v micromamba >/dev/null; then
  echo "dev: this needs micromamba on the PATH" >&2
  exit 2
fi
if [[ $(cat "$prefix/packages.txt" 2>/dev/null) != "${packages[*]}" ]]; then
  rm -rf "$prefix" "$folder"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    "${packages[@]}"
  echo "${packages[*]}" >"$prefix/packages.txt"
fi

# conda-forge has neither. They are plain C, so the distribution's serve any compiler; copied, as
# /usr/include would bring the distribution's other headers too.
cp -r /usr/include/{csv.h,Zycore,Zydis} "$prefix/include/"
cp -P /usr/lib/"$(uname -m)"-linux-gnu/lib{csv,Zydis}.so* "$prefix/lib/"

# Exported, for the projects that the tests build.
export PATH=$prefix/bin:$PATH CC=$prefix/bin/gcc CXX=$prefix/bin/g++
export CMAKE_PREFIX_PATH=$prefix PKG_CONFIG_PATH=$prefix/lib/pkgconfig

"$CXX" --version | sed -n 1p
cmake --version | sed -n 1p
cmake --preset release -B "$folder" --log-level=WARNING
cmake --build "$folder" --parallel "$(nproc)" -- -k 0
ctest --test-dir "$folder" --output-on-failure --no-tests=error "$@"
