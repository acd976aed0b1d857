#!/bin/sh
# Builds the packages into dist/: deb and rpm, the MSI and the macOS files.
#
#   packaging/build.sh                  everything
#   packaging/build.sh linux/amd64 ...  only these targets
#
# VERSION names the release, and OUT another folder. The MSI needs wixl.
set -eu
cd "$(dirname "$0")/.."
version=${VERSION:-0.1.0}
mkdir -p "${OUT:=dist}"
out=$(cd "$OUT" && pwd)
[ $# -gt 0 ] || set -- linux/amd64 linux/arm64 windows/amd64 windows/arm64 darwin/amd64 darwin/arm64

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CGO_ENABLED=0

# build COMMAND [LINKER FLAGS]
build() {
	GOOS=$os GOARCH=$arch go build -trimpath -ldflags "-s -w -X main.version=$version ${2:-}" -o "$bin/" "./cmd/$1"
}

for target; do
	os=${target%/*} arch=${target#*/}
	bin=$work/$os-$arch
	echo "Building $target" >&2
	case $os in
	linux)
		build stillme
		build stillme-tray
		go build -trimpath -o "$work/native" ./cmd/stillme
		for shell in bash zsh fish; do "$work/native" completion $shell >"$bin/stillme.$shell"; done
		for format in deb rpm; do
			VERSION=$version ARCH=$arch BIN=$bin go run github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.45.2 \
				package --config packaging/linux/nfpm.yaml --packager $format --target "$out" >&2
		done
		;;
	windows)
		build stillme
		build stillme-tray -H=windowsgui
		packaging/windows/build.sh "$version" "$arch" "$bin" "$out"
		;;
	darwin)
		build stillme
		build stillme-tray
		packaging/macos/build.sh "$version" "$arch" "$bin" "$out"
		;;
	*)
		echo "$target is not a target: give linux, windows or darwin, a slash, and amd64 or arm64" >&2
		exit 2
		;;
	esac
done
ls "$out"
