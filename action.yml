name: kopiur validate
description: Check the backups that Flux or Argo CD would apply from this repository. Needs Node 20.19 or later.
inputs:
  path:
    description: The repository's root, a cluster's folder or one app.
    default: .
  base:
    description: A commit to compare with, to say what the change does to data. It must have been fetched.
    default: ''
  strict:
    description: Fail on warnings too.
    default: 'true'
  ignore:
    description: Codes of findings to silence, separated by commas.
    default: ''
runs:
  using: composite
  steps:
    - name: Validate
      shell: bash
      # Through the environment, so that no input is read as shell code.
      env:
        TARGET: ${{ inputs.path }}
        BASE: ${{ inputs.base }}
        STRICT: ${{ inputs.strict }}
        IGNORE: ${{ inputs.ignore }}
      run: |
        flags=(--gitops "$TARGET" -o github)
        if [ -n "$BASE" ]; then flags+=(--base "$BASE"); fi
        if [ -n "$IGNORE" ]; then flags+=(--ignore "$IGNORE"); fi
        if [ "$STRICT" = true ]; then flags+=(--strict); fi
        "$GITHUB_ACTION_PATH/deploy/validate-from-source.sh" "${flags[@]}"
