#!/usr/bin/env bash
# Builds the Python package, checks its types against PyTorch's own, and runs its tests. Arguments
# go to pytest.
#
# TORCH_PYTHON  a Python with PyTorch, transformers, pytest and mypy; by default micromamba
#               installs one, once
set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../.."
source tests/conda.sh

python=$(torch_python)
if [[ -z $python ]]; then
  echo "TEST SKIPPED: the Python package needs PyTorch; install micromamba, or set TORCH_PYTHON"
  exit 0
fi
install_package "$PWD" "$python" build-python
"$python" -m mypy --strict --cache-dir .cache/mypy kernels/python/flopgate_attention \
  tests/kernels/python
PYTHONPATH=build-python "$python" -m pytest --quiet -p no:cacheprovider tests/kernels/python "$@"
