#!/usr/bin/env bash
# Measures the machine's ceilings, the attention kernels and their peers side by side, and prints a
# table. Arguments go to speed.py; try --help. With `model` first, it times whole models in
# transformers instead, and the other arguments go to model_speed.py.
#
# ATTENTION_BENCH  the benchmark program; build/attention_bench by default
# TORCH_PYTHON     a Python with PyTorch; by default micromamba installs one, once
# PEERS_PREFIX     where oneDNN, llama.cpp's ggml and OpenBLAS are installed; likewise
set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../.."
source tests/conda.sh

arguments=(--bench "${ATTENTION_BENCH:-build/attention_bench}")

python=$(torch_python)
if [[ -n $python ]]; then
  install_package "$PWD" "$python" build-python
  export PYTHONPATH=$PWD/build-python
  arguments+=(--torch-python "$python")
else
  echo "speed: PyTorch is skipped; install micromamba, or set TORCH_PYTHON" >&2
fi
if [[ ${1:-} == model ]]; then
  [[ -n $python ]] || exit 2
  exec "$python" bench/kernels/model_speed.py "${@:2}"
fi

peers=${PEERS_PREFIX:-$(conda_environment peers 'onednn=*=omp*' 'llama.cpp=*=cpu*' \
  'openblas=*=openmp*')}
if [[ -n $peers ]]; then
  cmake -S bench/kernels/peers -B build-peers -G Ninja -DCMAKE_BUILD_TYPE=Release \
    -DPEERS_PREFIX="$peers" --log-level=WARNING >/dev/null
  cmake --build build-peers >&2
  arguments+=(--peers build-peers/attention_peers)
else
  echo "speed: oneDNN and llama.cpp are skipped; install micromamba, or set PEERS_PREFIX" >&2
fi

exec python3 bench/kernels/speed.py "${arguments[@]}" "$@"
