# shellcheck shell=bash
# The optional tools of the tests of forges and hooks. Without one, its tests say that they are
# skipped. Source this in the repository's root.
source tests/conda.sh

# Puts them on the PATH, without their environment's own git and Python.
use_forge_tools() {
  local prefix tool tools=(act actionlint gitea pre-commit)
  prefix=$(conda_environment forges act=0.2.87 actionlint=1.7.12 gitea=1.25.5 pre-commit) || return
  [[ -n $prefix ]] || return 0
  mkdir -p "$prefix/tools"
  for tool in "${tools[@]}"; do ln -sf "../bin/$tool" "$prefix/tools"; done
  export PATH=$prefix/tools:$PATH
}

# Sets FLOPGATE_OPENAPI to GitHub's description of its API. Many tests read it, so it is cut down.
use_openapi_description() {
  local version=24.0.0 folder
  folder=${XDG_CACHE_HOME:-$HOME/.cache}/flopgate-openapi-$version
  [[ -z ${FLOPGATE_OPENAPI:-} ]] || return 0
  if [[ ! -s $folder/github.json ]]; then
    command -v npm >/dev/null || return 0
    echo "dev: installing @octokit/openapi in $folder" >&2
    npm install --silent --ignore-scripts --prefix "$folder/npm" "@octokit/openapi@$version" || return
    jq -c '{paths: (.paths | with_entries(select(.key | test("^/user$|/pulls|/issues")))),
            components: (.components | del(.examples)
                         | .schemas |= with_entries(select(.key | startswith("webhook") | not)))}' \
      "$folder/npm/node_modules/@octokit/openapi/generated/api.github.com.json" >"$folder/draft" || return
    mv "$folder/draft" "$folder/github.json"
    rm -r "$folder/npm"
  fi
  export FLOPGATE_OPENAPI=$folder/github.json
}

# In CI, a tool that cannot be installed must not turn into a skipped test.
use_optional_tools() {
  local use
  for use in use_forge_tools use_openapi_description; do
    "$use" || [[ -z ${CI:-} ]] || return
  done
}
