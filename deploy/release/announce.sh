#!/bin/sh
# announce.sh TAG [FOLDER]: makes the GitHub release, with the files that were published. With NODE_AUTH_TOKEN set, it
# also publishes the npm package.
set -eu
tag=$1
files=$(cd "${2:-out}/files" && pwd)
case $tag in
  *-*) prerelease=true channel=next ;;
  *) prerelease=false channel=latest ;;
esac

# It is there already if this is run again after npm failed.
gh release view "$tag" >/dev/null 2>&1 ||
  gh release create "$tag" --verify-tag --generate-notes --prerelease="$prerelease" "$files"/*
if [ -n "${NODE_AUTH_TOKEN:-}" ]; then
  settings=$(mktemp)
  registry=$(npm config get registry)
  # npm fills in the variable, so the token is in no file and no argument.
  echo "${registry#*:}:_authToken=\${NODE_AUTH_TOKEN}" >"$settings"
  npm publish --userconfig="$settings" --provenance --access=public --tag="$channel" "$files/kopiur-ts-${tag#v}.tgz"
fi
