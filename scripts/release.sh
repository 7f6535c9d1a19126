#!/usr/bin/env bash
# Builds static archives and their checksums.
#
#   scripts/release.sh                            Linux, macOS and Windows, each for amd64 and arm64
#   scripts/release.sh linux/amd64 darwin/arm64   only these
#
# VERSION names the release (default: git describe), and DIST is where it goes (default: dist).
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
version=${VERSION:-$(git -C "$root" describe --tags --always --dirty)}
if (($# == 0)); then
  set -- {linux,darwin,windows}/{amd64,arm64}
fi

known=$(go tool dist list)
for target; do
  if ! grep -qxF -- "$target" <<<"$known"; then
    echo "$target is not a target; name ones such as linux/amd64, from 'go tool dist list'" >&2
    exit 2
  fi
  if [[ $target == windows/* ]] && ! command -v zip >/dev/null; then
    echo "$target needs zip on PATH" >&2
    exit 2
  fi
done

mkdir -p "${DIST:=$root/dist}"
dist=$(cd "$DIST" && pwd)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
cd "$root"

for target; do
  os=${target%/*} arch=${target#*/}
  name=gateway_${version}_${os}_$arch
  mkdir "$stage/$name"
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch \
    go build -trimpath -ldflags "-s -w -X github.com/gateway/gateway/cli.release=$version" -o "$stage/$name/" ./cmd/gateway
  # Only tracked files, so that a .env or a database beside an example is never shipped.
  git ls-files -z -- LICENSE README.md CHANGELOG.md CONTRIBUTING.md .env.example deploy docs examples | tar -cf - --null -T - | tar -xf - -C "$stage/$name"
  if [[ $os == windows ]]; then
    archive=$dist/$name.zip
    rm -f "$archive"
    (cd "$stage" && zip -qr "$archive" "$name")
  else
    archive=$dist/$name.tar.gz
    tar -czf "$archive" -C "$stage" "$name"
  fi
  echo "$archive"
done

cd "$dist"
if command -v sha256sum >/dev/null; then
  sha256sum "gateway_${version}_"* >SHA256SUMS
else
  shasum -a 256 "gateway_${version}_"* >SHA256SUMS
fi
