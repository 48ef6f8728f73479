#!/usr/bin/env bash
# notices.sh FOLDER: prints the licences of all that is in the static program built there.
set -euo pipefail
readonly folder=$1

# Those of the distribution's packages that are linked, or whose headers hold code. Boost's licence
# asks for no notice with a program.
readonly linked='libbz2-dev|libc6-dev|libcli11-dev|libcsv-dev|libdw-dev'\
'|libhttp-parser-dev|liblzma-dev|libpcre2-dev|libssl-dev|libstdc[+]{2}-[0-9]+-dev|libyaml-cpp-dev'\
'|libzstd-dev|rapidjson-dev|zlib1g-dev'

heading() {
  printf '\n\n======== %s\n\n' "$1"
}

# shellcheck source=/dev/null
distribution=$(source /etc/os-release && echo "$PRETTY_NAME")
cat <<END
The flopgate program holds the libraries below, unchanged. Each has its own licence.

glibc, elfutils and libcsv are under the GNU LGPL. Their sources are in library-sources.tar, beside
this program in its release, and in the source packages of $distribution
that are named below. To link flopgate with a changed one, run "./dev package" in flopgate's
sources, replace the library and its headers in build-package/ARCH/root, and run that again.
END
for name in "$folder"/pinned/licences/*.txt; do
  heading "$(cat "$name")"
  cat "${name%.txt}"/*
done
grep -E "^($linked) " "$folder/root.packages" | while read -r package source version; do
  heading "$source $version"
  cat "$folder/root/usr/share/doc/$package/copyright"
done
# Those files cite these and do not repeat them.
for licence in Apache-2.0 GPL-2 GPL-3 LGPL-2.1 LGPL-3; do
  heading "/usr/share/common-licenses/$licence"
  cat "/usr/share/common-licenses/$licence"
done
