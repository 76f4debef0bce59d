- id: lemmacheck-scan
  name: lemmacheck scan
  description: Checks the steps of a paper. Give its main file in `args` if the repository holds several.
  entry: lemmacheck scan
  args: ["."]
  language: python
  files: \.(tex|sty|cls)$
  pass_filenames: false
- id: lemmacheck
  name: lemmacheck check
  description: Checks the claims in properties/.
  entry: lemmacheck check
  args: [properties]
  language: python
  files: ^(properties|counterexamples)/
  pass_filenames: false
