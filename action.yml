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
    description: The revision to compare with. By default it follows from the event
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
    description: The name or path of an installed flopgate. By default the Action gets its own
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
        # After a step that uses another action, the runner gives that one's.
        GATE_REPOSITORY: ${{ github.action_repository }}
        GATE_JOB: ${{ github.job }} ${{ strategy.job-index }}

    # If this job dies, its shard is then missing, and that of an earlier attempt is not joined.
    - name: Announce the shard
      if: steps.plan.outputs.shard != ''
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.plan.outputs.artifact }}
        path: ${{ steps.plan.outputs.folder }}/report

    - id: program-cache
      name: Restore flopgate
      if: steps.plan.outputs.installation != ''
      continue-on-error: true
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        key: ${{ steps.plan.outputs.installation-key }}-${{ steps.plan.outputs.job }}
        restore-keys: ${{ steps.plan.outputs.installation-key }}-
        path: ${{ steps.plan.outputs.installation }}

    - name: Install flopgate
      if: steps.plan.outputs.installation != ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
      env:
        GATE_INSTALLATION: ${{ steps.plan.outputs.installation }}
        GATE_BUILDS: ${{ steps.plan.outputs.builds }}
        GATE_REPOSITORY: ${{ steps.plan.outputs.repository }}

    # Before any of the project's code can touch it.
    - name: Save flopgate
      if: steps.plan.outputs.installation != '' && steps.program-cache.outputs.cache-matched-key == ''
      continue-on-error: true
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        key: ${{ steps.plan.outputs.installation-key }}-${{ steps.plan.outputs.job }}
        path: ${{ steps.plan.outputs.installation }}

    # There is no report yet. So whatever ends this job, the last verdict does not stand for it.
    - name: Mark the last comment as outdated
      if: steps.plan.outputs.comments == 'true' && steps.plan.outputs.command != 'comment'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/comment.sh"
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        GATE_PROGRAM: ${{ steps.plan.outputs.program }}
        GATE_COMMAND: ${{ steps.plan.outputs.command }}
        GATE_FOLDER: ${{ steps.plan.outputs.folder }}
        GATE_KEY: ${{ steps.plan.outputs.key }}
        GATE_AUTHOR: ${{ inputs.comment-author }}

    - id: build-cache
      name: Restore the builds
      if: steps.plan.outputs.cache-key != ''
      continue-on-error: true
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        key: ${{ steps.plan.outputs.cache-key }}${{ github.sha }}-${{ steps.plan.outputs.job }}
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
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: ${{ steps.plan.outputs.artifact }} shard *
        path: ${{ steps.plan.outputs.folder }}/shards

    - name: Download the fork's report
      if: steps.plan.outputs.command == 'comment'
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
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
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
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
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        key: ${{ steps.plan.outputs.cache-key }}${{ github.sha }}-${{ steps.plan.outputs.job }}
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
