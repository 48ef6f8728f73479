name: download-artifact
description: Stands in for actions/download-artifact
inputs:
  pattern: {description: Of names}
  path: {description: A folder}
  merge-multiple: {description: With no folder for each}
  run-id: {description: Unused}
  github-token: {description: Unused}
runs:
  using: composite
  steps:
    - shell: bash
      env: {PATTERN: '${{ inputs.pattern }}', FOLDER: '${{ inputs.path }}', MERGE: '${{ inputs.merge-multiple }}'}
      run: |
        mkdir -p "$FOLDER" "$STORE/artifacts"
        find "$STORE/artifacts" -mindepth 1 -maxdepth 1 -name "${PATTERN:-*}" \
          -exec cp -r ${MERGE:+-T} {} "$FOLDER" ';'
