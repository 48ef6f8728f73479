# Tests and times the kernels' Python package. The other workflows run without PyTorch.
name: python

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: python-${{ github.event.pull_request.number || github.sha }}-${{ github.event_name }}
  cancel-in-progress: true

jobs:
  python:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: sudo apt-get update && sudo apt-get install -y libbenchmark-dev libhwy-dev ninja-build
      - run: |
          python3 -m venv "$RUNNER_TEMP/torch"
          "$RUNNER_TEMP/torch/bin/pip" install torch transformers setuptools pytest mypy
          echo "TORCH_PYTHON=$RUNNER_TEMP/torch/bin/python" >>"$GITHUB_ENV"
      - run: ./dev python
      - uses: ./
        with:
          args: --suite python
          key: python
          comment: 'false'
