name: restore
description: Stands in for actions/cache/restore, with a file in $STORE for each key
inputs:
  key: {description: Exact}
  restore-keys: {description: One prefix}
  path: {description: Unused}
outputs:
  cache-hit: {description: Of the exact key, value: '${{ steps.restore.outputs.hit }}'}
  cache-matched-key: {description: Of any, value: '${{ steps.restore.outputs.matched }}'}
runs:
  using: composite
  steps:
    - id: restore
      shell: bash
      env: {KEY: '${{ inputs.key }}', PREFIX: '${{ inputs.restore-keys }}', PATHS: '${{ inputs.path }}'}
      run: |
        if [[ $KEY == flopgate-program-* && -d $STORE/installation ]]; then
          cp -rT "$STORE/installation" "$PATHS"
          echo "matched=$KEY" >>"$GITHUB_OUTPUT"
          exit
        fi
        [[ ! -f $STORE/cache/$KEY ]] || echo hit=true >>"$GITHUB_OUTPUT"
        for file in "$STORE/cache/$KEY" "$STORE/cache/${PREFIX:-$KEY}"*; do
          [[ ! -f $file ]] || exec tar -xPf "$file"
        done
