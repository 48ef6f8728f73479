name: tests

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: tests-${{ github.event.pull_request.number || github.sha }}-${{ github.event_name }}
  cancel-in-progress: true

jobs:
  dev:
    name: ${{ matrix.command }}
    strategy:
      fail-fast: false
      matrix:
        command: [lint, test]
    runs-on: ubuntu-latest
    # Each version of clang-format and clang-tidy has its own opinions, and Ubuntu has Chromium only
    # as a snap.
    container:
      image: debian:12
      options: --init # to reap the processes that tests orphan
    timeout-minutes: 45
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: ./dev "$COMMAND"
        env:
          COMMAND: ${{ matrix.command }}
