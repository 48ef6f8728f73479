#!/usr/bin/env bash
# Runs oracle.py with PyTorch and transformers from conda-forge, or with TORCH_PYTHON.
set -euo pipefail
source tests/conda.sh

python=$(torch_python)
if [[ -z $python ]]; then
  echo "dev: the oracle is skipped; put micromamba on the PATH, or set TORCH_PYTHON" >&2
  exit 0
fi
exec "$python" -B tests/oracle/oracle.py "$@"
