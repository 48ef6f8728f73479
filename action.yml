name: flopgate
description: Fails a change that makes a benchmark slower or a FLOP count wrong
branding:
  icon: activity
  color: green

inputs:
  command:
    description: >-
      check judges the change; report joins the shards of earlier jobs; comment posts for a fork,
      on workflow_run; record keeps a push's figures in git notes
    default: check
  base:
    description: The revision to hold the head against. By default it follows from the event
    default: ''
  shard:
    description: I/N, for one job of a matrix. A later job runs the command report
    default: ''
  args:
    description: More arguments for flopgate, such as --strict or --suite 'linalg *'
    default: ''
  key:
    description: Tells this check's comment, artifacts and cache from those of other checks
    default: default
  comment:
    description: Whether to keep the report as a comment on the pull request
    default: 'true'
  comment-author:
    description: The login that the token writes as. Only a GitHub App's token needs it
    default: ''
  token:
    description: For fetching, commenting and pushing notes. No step that builds is given it
    default: ${{ github.token }}
  program:
    description: The name or path of an installed flopgate. By default it is built, and cached
    default: ''
  cache:
    description: Whether to keep the project's compiled objects in the Actions cache
    default: 'true'
  working-directory:
    description: Where the repository is checked out
    default: .

outputs:
  verdict:
    description: pass, fail or error
    value: ${{ steps.run.outputs.verdict || 'error' }}
  json:
    description: The path of the JSON report
    value: ${{ steps.run.outputs.json }}
  markdown:
    description: The path of the Markdown report
    value: ${{ steps.run.outputs.markdown }}
  html:
    description: The path of the HTML report
    value: ${{ steps.run.outputs.html }}
  junit:
    description: The path of the JUnit report
    value: ${{ steps.run.outputs.junit }}
  evidence:
    description: The path of all that a check observed, for flopgate judge
    value: ${{ steps.run.outputs.evidence }}

# No expression stands in a script: an input would become code there. Only steps that run none of
# the project's code have the token. Those that may fail without harm to the verdict are let to.
runs:
  using: composite
  steps:
    - id: plan
      name: Read the inputs
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/plan.sh"
      env:
        GATE_COMMAND: ${{ inputs.command }}
        GATE_SHARD: ${{ inputs.shard }}
        GATE_KEY: ${{ inputs.key }}
        GATE_COMMENT: ${{ inputs.comment }}
        GATE_CACHE: ${{ inputs.cache }}
        GATE_PROGRAM: ${{ inputs.program }}
        GATE_DIRECTORY: ${{ inputs.working-directory }}
        GATE_JOB: ${{ github.job }} ${{ strategy.job-index }}

    - id: program-cache
      name: Restore flopgate
      if: steps.plan.outputs.installation != ''
      continue-on-error: true
      uses: actions/cache/restore@v6
      with:
        key: ${{ steps.plan.outputs.installation-key }}
        path: ${{ steps.plan.outputs.installation }}

    - name: Install flopgate
      if: steps.plan.outputs.installation != ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
      env:
        GATE_INSTALLATION: ${{ steps.plan.outputs.installation }}
        GATE_BUILDS: ${{ steps.plan.outputs.builds }}

    # Before any of the project's code can touch it.
    - name: Save flopgate
      if: steps.plan.outputs.installation != '' && steps.program-cache.outputs.cache-hit != 'true'
      continue-on-error: true
      uses: actions/cache/save@v6
      with:
        key: ${{ steps.plan.outputs.installation-key }}
        path: ${{ steps.plan.outputs.installation }}

    - id: build-cache
      name: Restore the builds
      if: steps.plan.outputs.cache-key != ''
      continue-on-error: true
      uses: actions/cache/restore@v6
      with:
        key: ${{ steps.plan.outputs.cache-key }}${{ github.sha }}
        restore-keys: ${{ steps.plan.outputs.cache-key }}
        path: ${{ steps.plan.outputs.cache-paths }}

    - name: Fetch what the checkout lacks
      if: steps.plan.outputs.builds == 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/action/fetch.sh"
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        GATE_PROGRAM: ${{ steps.plan.outputs.program }}
        GATE_BASE: ${{ inputs.base }}

    - name: Download the shards' reports
      if: steps.plan.outputs.command == 'report'
      continue-on-error: true
      uses: actions/download-artifact@v8
      with:
        pattern: ${{ steps.plan.outputs.artifact }} shard *
        path: ${{ steps.plan.outputs.folder }}/shards

    - name: Download the fork's report
      if: steps.plan.outputs.command == 'comment'
      uses: actions/download-artifact@v8
      with:
        pattern: ${{ steps.plan.outputs.artifact }}
        merge-multiple: true
        path: ${{ steps.plan.outputs.folder }}/report
        run-id: ${{ github.event.workflow_run.id }}
        github-token: ${{ inputs.token }}

    - id: run
      name: Run flopgate
      if: steps.plan.outputs.command != 'comment'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/action/run.sh"
      env:
        GATE_PROGRAM: ${{ steps.plan.outputs.program }}
        GATE_COMMAND: ${{ steps.plan.outputs.command }}
        GATE_FOLDER: ${{ steps.plan.outputs.folder }}
        GATE_SHARD: ${{ steps.plan.outputs.shard }}
        GATE_BASE: ${{ inputs.base }}
        GATE_ARGS: ${{ inputs.args }}

    - name: Write the summary and annotations
      if: steps.run.outputs.json != ''
      continue-on-error: true
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/publish.sh"
      env:
        GATE_FOLDER: ${{ steps.plan.outputs.folder }}

    - name: Upload the reports
      if: steps.run.outputs.json != ''
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.plan.outputs.artifact }}
        path: ${{ steps.plan.outputs.folder }}/report
        overwrite: true

    - name: Comment
      if: steps.plan.outputs.comments == 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/comment.sh"
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        GATE_PROGRAM: ${{ steps.plan.outputs.program }}
        GATE_COMMAND: ${{ steps.plan.outputs.command }}
        GATE_FOLDER: ${{ steps.plan.outputs.folder }}
        GATE_KEY: ${{ steps.plan.outputs.key }}
        GATE_AUTHOR: ${{ inputs.comment-author }}

    - name: Save the builds
      if: steps.plan.outputs.saves-cache == 'true' && steps.build-cache.outputs.cache-hit != 'true'
      continue-on-error: true
      uses: actions/cache/save@v6
      with:
        key: ${{ steps.plan.outputs.cache-key }}${{ github.sha }}
        path: ${{ steps.plan.outputs.cache-paths }}

    # After an error too: what was recorded before it is sound.
    - name: Push the notes
      if: steps.plan.outputs.command == 'record'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/action/push_notes.sh"
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        GATE_PROGRAM: ${{ steps.plan.outputs.program }}

    - name: Give the verdict
      if: steps.plan.outputs.command != 'comment'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/verdict.sh"
      env:
        GATE_VERDICT: ${{ steps.run.outputs.verdict }}
