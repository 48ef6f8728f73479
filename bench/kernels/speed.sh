#!/usr/bin/env bash
# Measures the machine's ceilings, the attention kernels and PyTorch side by side, and prints a
# table. Arguments go to speed.py; try --help.
#
# ATTENTION_BENCH  the benchmark program; build/attention_bench by default
# TORCH_PYTHON     a Python with PyTorch; by default micromamba installs one, once
set -euo pipefail
here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
readonly here

readonly environment=${XDG_CACHE_HOME:-$HOME/.cache}/flopgate-pytorch
torch_python=${TORCH_PYTHON:-}
if [[ -z $torch_python ]]; then
  if [[ ! -x $environment/bin/python ]] && command -v micromamba >/dev/null; then
    echo "speed: installing PyTorch in $environment" >&2
    micromamba create --yes --quiet --prefix "$environment" --channel conda-forge pytorch-cpu >&2
  fi
  if [[ -x $environment/bin/python ]]; then
    torch_python=$environment/bin/python
  else
    echo "speed: PyTorch is skipped; install micromamba, or set TORCH_PYTHON" >&2
  fi
fi

exec python3 "$here/speed.py" --bench "${ATTENTION_BENCH:-$here/../../build/attention_bench}" \
  ${torch_python:+--torch-python "$torch_python"} "$@"
