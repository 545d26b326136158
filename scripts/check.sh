#!/usr/bin/env bash
# Checks a change quickly, without browsers: all of the code must compile, and the Go packages that changed are linted and tested.
# The change is everything since this branch left BASE, committed or not. Run it as ./build.sh check [BASE].
set -euo pipefail
cd "$(dirname "$0")/.."

base=${1:-$(git rev-parse --quiet --verify origin/HEAD || git rev-parse --quiet --verify main || echo HEAD)}
fork=$(git merge-base "$base" HEAD)
changed=$(git diff --name-only "$fork"; git ls-files --others --exclude-standard)

has_changed() { grep -Eq "$1" <<<"$changed"; }

# A file belongs to the nearest package above it, which covers test data and embedded files.
package_of() {
  local folder=$1
  while folder=$(dirname "$folder"); [ "$folder" != . ]; do
    if grep -qxF "ratescope/$folder" <<<"$all_packages"; then echo "./$folder"; return; fi
  done
}

check_go() {
  local unformatted all_packages packages
  unformatted=$(gofmt -l cmd internal playground templates tests wasm)
  [ -z "$unformatted" ] || { echo "build.sh: run gofmt -w on: $unformatted" >&2; exit 1; }
  go vet ./...
  go vet -tags=small ./internal/wasmapi/small
  go run ./cmd/typegen -check
  if has_changed '\.templ$'; then go tool templ generate -check -path templates; fi
  all_packages=$(go list ./...)
  # The command's tests always run, because they pass through most of the core.
  mapfile -t packages < <({ echo ./cmd/ratescope; while read -r file; do package_of "$file"; done <<<"$changed"; } | sort -u)
  go tool staticcheck "${packages[@]}"
  go test "${packages[@]}"
}

check_scripts() {
  npx biome ci --error-on-warnings
  npx tsc --noEmit -p .
  if has_changed '^playground/worker/'; then npx tsc --noEmit -p playground/worker; fi
}

check_scripts &
check_go
wait $!
echo "The quick checks pass. ./build.sh test also runs the other packages, Python's linters, the browsers and the gateways."
