# shellcheck shell=bash
# Optional environments from conda-forge, for the scripts that source this file.

# Prints the folder of the environment NAME with PACKAGES, which micromamba installs once. Prints
# nothing without micromamba.
conda_environment() {
  local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/flopgate-$1
  shift
  if [[ $(cat "$prefix/packages.txt" 2>/dev/null) != "$*" ]]; then
    command -v micromamba >/dev/null || return 0
    echo "dev: installing $* in $prefix" >&2
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
      "$@" >&2 || return
    echo "$*" >"$prefix/packages.txt"
  fi
  echo "$prefix"
}

# Prints TORCH_PYTHON, or a Python with all that the package's tests need, or nothing.
torch_python() {
  local prefix
  if [[ -n ${TORCH_PYTHON:-} ]]; then
    echo "$TORCH_PYTHON"
    return
  fi
  prefix=$(conda_environment pytorch pytorch-cpu transformers jax pip setuptools pytest mypy) ||
    return
  echo "${prefix:+$prefix/bin/python}"
}

# Builds the package of the repository ROOT for PYTHON, offline, into FOLDER.
install_package() {
  local root=$1 python=$2 folder=$3
  "$python" -m pip install --quiet --root-user-action ignore --no-build-isolation --no-index \
    --no-deps --upgrade --target "$folder" "$root/kernels" >&2
}
