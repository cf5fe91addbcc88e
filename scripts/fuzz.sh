#!/bin/sh
# usage: fuzz.sh PATTERN TIME
# Runs each fuzz target whose name matches, since Go runs only one at a time.
# A failing input is saved in the package's testdata/fuzz; commit it with the fix.
set -eu
cd "$(dirname "$0")/.."

targets=$(grep -r --include '*_test.go' -o '^func Fuzz[A-Za-z0-9_]*' internal | sed 's|/[^/]*:func |:|' | sort | grep ":.*$1") || {
  echo "no fuzz target matches $1" >&2
  exit 2
}
failed=
for target in $targets; do
  echo "$target"
  # By default Go spends up to a minute on shrinking each new input.
  go test "./${target%:*}" -run '^$' -fuzz "^${target#*:}\$" -fuzztime "$2" -fuzzminimizetime 20x || failed="$failed $target"
done
if [ -n "$failed" ]; then
  echo "failed:$failed" >&2
  exit 1
fi
