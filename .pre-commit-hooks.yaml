# ADVVAL_NO_MODEL, unlike --no-model, gives way to `args: [--model, NAME]`.
# advval runs functions in parallel itself, hence require_serial.
# Without verbose, pre-commit would hide that a function was skipped.
- id: advval
  name: advval
  description: Attack the functions that this commit changes, and show how they differ from HEAD.
  entry: env ADVVAL_NO_MODEL=1 advval check --changed=HEAD --differences --force-exclude --allow-empty --log-dir=.advval_logs
  language: python
  types: [python]
  files: \.py$
  require_serial: true
  verbose: true
  stages: [pre-commit, pre-merge-commit]
  minimum_pre_commit_version: "3.2.0"

- id: advval-files
  name: advval (whole files)
  description: Attack every function in the files, also under --all-files and before a push.
  entry: env ADVVAL_NO_MODEL=1 advval check --force-exclude --allow-empty --log-dir=.advval_logs
  language: python
  types: [python]
  files: \.py$
  require_serial: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

# No file names, since a change can alter the functions of other files. It always runs,
# since so can data, a link, a submodule or a deletion.
- id: advval-against
  name: advval (no change of behaviour)
  description: For refactorings. Fail if a function behaves otherwise than at HEAD.
  entry: advval check --against=HEAD --allow-empty --log-dir=.advval_logs
  language: python
  always_run: true
  pass_filenames: false
  require_serial: true
  verbose: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"
