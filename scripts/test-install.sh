#!/bin/sh
# Installs Kiso as users do, from an archive and from a clone, and has each copy
# write and rehearse a template once its source is gone.
set -eu
top=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export GIT_CONFIG_GLOBAL=/dev/null
# As `make test` has it, so that the build cache is reused.
export CGO_ENABLED=0

# A repository of its own has the files as they are now, and no tag.
git init --quiet --bare origin.git
git --git-dir origin.git --work-tree "$top" add --all
git --git-dir origin.git --work-tree "$top" -c user.name=test -c user.email=test@example.com commit --quiet --message test
git clone --quiet "file://$work/origin.git" clone
commit=$(git -C clone rev-parse HEAD)
mkdir clone/.tools archive
ln -s "$top/.tools/goreleaser" clone/.tools/

# Some machines turn the commit's stamp off in GOFLAGS; auto is Go's default.
GOBIN=$work/go go -C clone install -buildvcs=auto ./cmd/kiso
make -C clone dist TARGETS="$(go env GOHOSTOS)_$(go env GOHOSTARCH)"
(cd clone/dist && shasum --algorithm 256 --check checksums.txt)
tar -xzf clone/dist/kiso_*.tar.gz -C archive
rm -rf clone origin.git

if [ -d "$top/.tools/providers/plugins" ]; then
  export KISO_PROVIDER_MIRROR="$top/.tools/providers/plugins" KISO_ENGINE_DOWNLOAD=off
fi
export KISO_CACHE_DIR="$work/cache" GCE_METADATA_HOST=127.0.0.1:9

# expect PATTERN COMMAND... fails unless the command succeeds and prints a match.
expect() {
  pattern=$1
  shift
  printf '\n$ %s\n' "$*"
  if ! "$@" >"$work/output" 2>&1 || ! grep "$pattern" "$work/output"; then
    cat "$work/output"
    echo "expected success, and output that matches: $pattern" >&2
    exit 1
  fi
}

for from in archive go; do
  kiso=$work/$from/kiso
  expect "commit $commit\$" "$kiso" version
  expect '^Wrote' "$kiso" init "$from-demo" --template autopilot
  (cd "$from-demo" && expect 'applied  *r-0: [1-9]' "$kiso" apply --sandbox --yes)
done
