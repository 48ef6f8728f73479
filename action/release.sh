# shellcheck shell=bash
# What ties a release to its sources, for the Action and for packaging/. Run these in the root.

project_version() {
  sed -n 's/^project(flopgate VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt
}

# A release has this as the file SOURCES. So the Action knows its own release under any ref: a tag,
# a moving tag, a branch or a commit.
list_sources() {
  find CMakeLists.txt action action.yml cmake gate -type f -not -path '*/__pycache__/*' -print0 |
    LC_ALL=C sort -z | xargs -0 sha256sum
}
