# A change to one file can break the variants and tests of it, so the whole repository is checked.
- id: rulewright-check
  name: rulewright check
  description: Find the mistakes in rules files.
  entry: rulewright check .
  language: python
  files: (?i)\.(rules|csv|tsv|xlsx|ods)$
  pass_filenames: false

- id: rulewright-fmt
  name: rulewright fmt
  description: Give rules files the standard layout.
  entry: rulewright fmt
  language: python
  files: (?i)\.rules$
