# Shares the benchmarks among two jobs. Use it in place of the job "flopgate" that init wrote, and
# require only "flopgate". For forks, add this name to `workflows:` in flopgate-forks.yml.
name: flopgate in shards

on: [pull_request, merge_group]

permissions:
  contents: read

jobs:
  shard:
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    runs-on: ubuntu-24.04
    steps:
      # Take these steps, your packages and the Action's name from the workflow that init wrote.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/flopgate
        with:
          shard: ${{ matrix.shard }}/2

  flopgate:
    needs: shard
    if: always() # a required check that is skipped counts as passed
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      pull-requests: write
    steps:
      # Only a copy of the Action needs a checkout here.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/flopgate
        with:
          command: report
      # A shard that was run again may have died before the Action could withdraw its old report.
      - if: needs.shard.result != 'success'
        run: exit 1
