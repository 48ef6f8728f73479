# Judges every change with flopgate. Make the job "flopgate" a required check.
# Add no `paths:` filter: a required check that does not run stays pending.
name: flopgate

on:
  pull_request:
  merge_group:
  push:
    branches: ['main']

permissions:
  contents: read

concurrency:
  group: flopgate-${{ github.event.pull_request.number || github.sha }}-${{ github.event_name }}
  cancel-in-progress: true

jobs:
  flopgate:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      pull-requests: write # for the comment
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          submodules: recursive
      # Install here whatever else your build needs.
      - run: sudo apt-get update && sudo apt-get install -y libbenchmark-dev libhwy-dev ninja-build python3-pytest
      - uses: ./

  # Keeps the figures of each commit in git notes, for `flopgate history`. The gate needs none.
  record:
    if: github.event_name == 'push'
    runs-on: ubuntu-24.04
    permissions:
      contents: write # for the notes
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          submodules: recursive
      # Install here whatever else your build needs.
      - run: sudo apt-get update && sudo apt-get install -y libbenchmark-dev libhwy-dev ninja-build python3-pytest
      - uses: ./
        with:
          command: record
