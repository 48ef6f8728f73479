# A fork's run may not comment, so this one does it afterwards, once this file is on the default
# branch. It holds a token that can write: never check out or run a pull request's code here.
name: flopgate for forks

on:
  workflow_run:
    workflows: [flopgate]
    types: [completed]

permissions:
  actions: read # for the report
  contents: read
  pull-requests: write

concurrency:
  group: flopgate-fork-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_branch }}

jobs:
  comment:
    if: >-
      github.event.workflow_run.event == 'pull_request' &&
      github.event.workflow_run.head_repository.id != github.event.repository.id
    runs-on: ubuntu-24.04
    steps:
      # The default branch, for the Action itself.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          submodules: recursive
      - uses: ./
        with:
          command: comment
