#!/usr/bin/env bash
# Adds to dist/ the sources of the LGPL libraries that build.sh linked, as that licence asks of
# whoever publishes the program. It needs Debian 12 or later.
set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.."

readonly state=$PWD/build-package/sources
readonly apt=(apt-get -qq -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state"
  -o "Dir::Etc::SourceParts=$state/parts" -o Dir::Etc::SourceList=/dev/null
  -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=true)
mapfile -t wanted < <(
  awk '$2 ~ /^(glibc|elfutils|libcsv)$/ { print $2 "=" $3 }' build-package/*/root.packages | sort -u
)

rm -rf "$state"
mkdir -p "$state"/{lists/partial,parts,library-sources}
sed 's/^Types:.*/Types: deb-src/' /etc/apt/sources.list.d/debian.sources >"$state/parts/debian.sources"
"${apt[@]}" update
(cd "$state/library-sources" && "${apt[@]}" source --download-only --only-source "${wanted[@]}")
tar -c -f dist/library-sources.tar -C "$state" library-sources
cd dist
sha256sum library-sources.tar >>SHA256SUMS
