- id: ubtui
  name: ubtui check
  description: Runs every gate on the changed functions.
  entry: ubtui check --changed
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, manual]

- id: ubtui-duplicates
  name: ubtui duplicates
  description: Compares the changed functions with the whole project. Runs no tests.
  entry: ubtui check --changed --gate duplicates
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, manual]
