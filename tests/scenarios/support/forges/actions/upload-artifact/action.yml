name: upload-artifact
description: Stands in for actions/upload-artifact, with a folder in $STORE for each name
inputs:
  name: {description: Of the artifact}
  path: {description: A folder}
  overwrite: {description: Always so}
runs:
  using: composite
  steps:
    - shell: bash
      env: {NAME: '${{ inputs.name }}', FOLDER: '${{ inputs.path }}'}
      run: |
        mkdir -p "$STORE/artifacts"
        cp -rT "$FOLDER" "$STORE/artifacts/$NAME"
