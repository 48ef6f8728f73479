# Pushing the tag vX.Y.Z, as CMakeLists.txt has it, publishes a release. It uses no other action.
name: release

on:
  push:
    tags: ['v[0-9]+.[0-9]+.[0-9]+']

permissions:
  contents: read

jobs:
  release:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write # for the release
    steps:
      - name: Check out the tag
        run: gh repo clone "$GITHUB_REPOSITORY" . -- --depth=1 --branch="$GITHUB_REF_NAME"
        env:
          GH_TOKEN: ${{ github.token }}

      # The Action looks for its release by that version.
      - name: Compare the tag with the version
        run: |
          source action/release.sh
          test "$(git rev-parse HEAD)" = "$(git rev-parse "$GITHUB_SHA^{commit}")"
          test "$GITHUB_REF_NAME" = "v$(project_version)" ||
            { echo "::error::CMakeLists.txt has the version $(project_version)"; exit 1; }

      - name: Build for both processors
        run: |
          docker run --rm --init --volume "$PWD:/flopgate" --workdir /flopgate \
            --env "FLOPGATE_ACTION=$GITHUB_REPOSITORY@$(git rev-parse HEAD)" \
            debian:12 sh -ec './dev package; packaging/library_sources.sh'

      - name: Try the program, the package and the wheel on Ubuntu
        run: |
          sudo apt-get install --no-install-recommends ./dist/flopgate_*_amd64.deb
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install --no-index --find-links dist flopgate
          for program in dist/flopgate-linux-x86_64 /usr/bin/flopgate "$RUNNER_TEMP/venv/bin/flopgate"; do
            test "$("$program" --version)" = "flopgate ${GITHUB_REF_NAME#v}"
          done

      - name: Publish
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
