- id: fixfloor-gate
  name: fixfloor gate
  description: Stop a commit that edits a check until a person has approved it.
  entry: fixfloor gate --staged
  language: golang
  pass_filenames: false
  # A commit that only deletes a test lists no file.
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0" # the first to know the stage by this name

- id: fixfloor-fix
  name: fixfloor fix
  description: Apply the fixes above the floor to the staged Go files.
  entry: fixfloor fix --staged
  language: golang
  types: [go]
  pass_filenames: false
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
