- id: kopiur
  name: kopiur validate
  description: Check the backups that Flux or Argo CD would apply from this repository.
  language: script
  entry: deploy/validate-from-source.sh
  args: [--gitops, ., --strict]
  files: \.(ya?ml|json|env)$
  pass_filenames: false
