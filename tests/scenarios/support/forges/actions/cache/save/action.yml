name: save
description: Stands in for actions/cache/save
inputs:
  key: {description: Exact}
  path: {description: Globs}
runs:
  using: composite
  steps:
    - shell: bash
      env: {KEY: '${{ inputs.key }}', PATHS: '${{ inputs.path }}'}
      run: |
        [[ $KEY != flopgate-program-* ]] || exec cp -rT "$PATHS" "$STORE/installation"
        mkdir -p "$STORE/cache"
        tar --ignore-failed-read -cPf "$STORE/cache/$KEY" $PATHS
