# Shares the benchmarks among two jobs, on Gitea. On Forgejo, write .forgejo and FORGEJO_TOKEN.
# Take runs-on, container and the steps up to "Get flopgate" from the workflow that init wrote.
name: flopgate

on: [pull_request]

jobs:
  shard:
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - name: Get flopgate
        run: echo "$PWD/.gitea/flopgate-copy" >>"$GITHUB_PATH"
      - run: flopgate comment --outdated
        if: matrix.shard == 1
        continue-on-error: true
        env:
          GITEA_TOKEN: ${{ github.token }}
      - run: flopgate fetch
        env:
          GITEA_TOKEN: ${{ github.token }}
      - run: >-
          exec env -u GITHUB_TOKEN -u GITEA_TOKEN -u FORGEJO_TOKEN flopgate check
          --shard ${{ matrix.shard }}/2 --json shard/report.json
      - uses: actions/upload-artifact@a8a3f3ad30e3422c9c7b888a15615d19a852ae32 # v3.1.3
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shard

  flopgate:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - name: Get flopgate
        run: echo "$PWD/.gitea/flopgate-copy" >>"$GITHUB_PATH"
      - uses: actions/download-artifact@9bc31d5ccc31df68ecc42ccf4149144866c47d8a # v3.0.2
        with:
          path: artifacts
      - run: >-
          flopgate report artifacts/shard-*/report.json
          --json flopgate-report/report.json --junit flopgate-report/report.xml
      - run: flopgate comment flopgate-report/report.json
        if: ${{ !cancelled() }}
        continue-on-error: true
        env:
          GITEA_TOKEN: ${{ github.token }}
      - uses: actions/upload-artifact@a8a3f3ad30e3422c9c7b888a15615d19a852ae32 # v3.1.3
        if: ${{ !cancelled() }}
        with:
          name: flopgate
          path: flopgate-report
      # A shard that was run again may have died and left its old report.
      - if: needs.shard.result != 'success'
        run: exit 1
