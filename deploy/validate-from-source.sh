#!/bin/sh
# `kopiur validate` from a bare checkout, for the GitHub Action and the pre-commit hook. It builds the CLI once.
# pre-commit's own Node support cannot do that: it installs globally, and npm then leaves out what the build needs.
set -e
root=$(dirname "$0")/..
if [ ! -x "$root/dist/cli.js" ]; then
  (cd "$root" && npm ci --ignore-scripts --include=dev --no-audit --no-fund && node deploy/build.mjs --no-types) >&2
fi
exec node "$root/dist/cli.js" validate "$@"
