#!/usr/bin/env bash
# Starts the suite `python` of flopgate.toml. With TORCH_PYTHON set, a missing PyTorch is an error.
# Without it, the distribution's pytest reports each case as skipped.
set -euo pipefail

exec "${TORCH_PYTHON:-/usr/bin/python3}" -m pytest -p no:cacheprovider bench/kernels/test_package.py
