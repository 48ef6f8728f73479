- id: flopgate
  name: flopgate
  description: Check the commits being pushed. It needs flopgate on the PATH.
  entry: flopgate hook run
  language: system
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  require_serial: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"
