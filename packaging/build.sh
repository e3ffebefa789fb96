#!/usr/bin/env bash
# Builds an archive for each OS-ARCH that is named, a .deb and an .rpm for each Linux, and their checksums. Use make dist.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
rm -rf dist
mkdir dist

export CGO_ENABLED=0 SOURCE_DATE_EPOCH
SOURCE_DATE_EPOCH=$(git log -1 --format=%ct)
go run ./packaging/manual "$stage/share"
gzip -n "$stage"/share/man/man1/*
# The manual links to the platforms' files, for users to copy.
mkdir -p "$stage/share/doc/sparktune/internal/sparkconf"
cp -R README.md CHANGELOG.md LICENSE docs "$stage/share/doc/sparktune"
cp -R internal/sparkconf/platforms "$stage/share/doc/sparktune/internal/sparkconf"

for platform in "$@"; do
  os=${platform%-*} arch=${platform#*-}
  GOOS=$os GOARCH=$arch go build -buildvcs=true -trimpath -ldflags='-s -w' -o "$stage/sparktune" ./cmd/sparktune
  version=$(go version -m "$stage/sparktune" | awk '$1 == "mod" { print substr($3, 2) }')
  name=sparktune-$version-$platform
  mkdir -p "$stage/$name/bin"
  mv "$stage/sparktune" "$stage/$name/bin"
  cp -R "$stage/share" "$stage/$name"
  tar -czf "dist/$name.tar.gz" --owner=0 --group=0 -C "$stage" "$name"
  if [ "$os" = linux ]; then
    for packager in deb rpm; do
      ARCH=$arch VERSION=$version TREE=$stage/$name "$NFPM" package --config packaging/nfpm.yaml --packager $packager --target "dist/$name.$packager"
    done
  fi
done
cd dist
shasum -a 256 sparktune-* > SHA256SUMS
