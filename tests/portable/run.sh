#!/usr/bin/env bash
# run.sh [ROOT...]: runs the files of dist/ in roots that have none of their libraries, from a new
# user's three commands to a failing check and a comment over HTTPS. A root is a release of Debian,
# or `arm` for Debian 12 under qemu-user, which needs Linux 6.7. It runs on x86-64, outside CI.
set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../.."
((EUID == 0)) || exec sudo tests/portable/run.sh "$@"
(($# > 0)) || set -- bullseye trixie arm

# What the projects need, and a name service that a static program must not load.
make_root() {
  debootstrap --variant=minbase "$name" "$root"
  DEBIAN_FRONTEND=noninteractive chroot "$root" apt-get install -y --no-install-recommends \
    git g++ make cmake libbenchmark-dev python3-pytest-benchmark libnss-myhostname
}

# Only unpacked: under emulation, configuring it would take long.
make_arm_root() {
  local package
  debootstrap --foreign --arch=arm64 --variant=minbase --include=git bookworm "$root"
  # In a container, debootstrap makes it a link.
  rm -d "$root/proc"
  mkdir "$root/proc"
  for package in "$root"/var/cache/apt/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$root"
  done
}

mkdir -p build-portable
for name in "$@"; do
  [[ $name =~ ^[a-z]+$ ]] || {
    echo "dev: '$name' is no release of Debian" >&2
    exit 2
  }
  root=$PWD/build-portable/$name
  apart=(unshare --mount --net --pid --kill-child)
  if [[ ! -e $root.made ]]; then
    echo "dev: making $root; see $root.log"
    rm -rf "$root"
    if [[ $name == arm ]]; then make_arm_root; else make_root; fi &>"$root.log"
    touch "$root.made"
  fi
  echo "======== $name"
  if [[ $name == arm ]]; then
    # A user namespace has a binfmt_misc of its own, so the system's stays as it is.
    "${apart[@]}" --map-root-user tests/portable/inside.sh "$root" aarch64 script
  else
    "${apart[@]}" tests/portable/inside.sh "$root" x86_64 cmake python plain
  fi
done
echo "dev: the one file works in: $*"
