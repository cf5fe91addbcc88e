#!/bin/sh
# Runs GoReleaser for the targets that are given, such as linux_amd64, or for all.
set -eu
cd "$(dirname "$0")/.."

# The files are named for the version that Go puts in the binary: the tag, or
# one that it makes from the commit.
VERSION=$(bin/kiso version | sed -n 's/^kiso v\([^ ]*\).*/\1/p')
if [ -z "$VERSION" ]; then
  echo "Go found no commit to take the version from; run this in a Git clone" >&2
  exit 1
fi
export VERSION

# GoReleaser's own flag for choosing targets builds no archives.
targets=$(echo "$*" | tr ' ' ,)
sed "${targets:+s/targets: .*/targets: [$targets]/}" .goreleaser.yaml |
  goreleaser release --config - --snapshot --clean --timeout 1h
