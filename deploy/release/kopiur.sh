#!/bin/sh
# The command of a release's archive. It may be called through a link, as krew does.
self=$(readlink -f "$0")
exec "${self%/*}/lib/node" "${self%/*}/lib/dist/cli.js" "$@"
