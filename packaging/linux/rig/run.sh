#!/bin/sh
# Installs the deb in a virtual machine and tries the service there, typing on
# its keyboard. Run it as root. Arguments go to `go test`.
#
# Needs the Debian packages qemu-system-x86, mmdebstrap and e2fsprogs. The guest
# is kept in $RIG, where the screenshots land too.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
top=$here/../../..
export RIG="${RIG:-${XDG_CACHE_HOME:-$HOME/.cache}/stillme-rig}"
[ "$RIG/root.img" -nt "$here/image.sh" ] || "$here/image.sh" "$RIG"

files=$RIG/files
mkdir -p "$files"
rm -rf "${files:?}"/*
cp "$here/guest.sh" "$files"
VERSION=0.1.0 OUT=$files "$top/packaging/build.sh" linux/amd64
git clone -q "$top" "$files/source"
(cd "$files/source" && CGO_ENABLED=0 go build -trimpath -o ../clone/ ./cmd/...)
rm -rf "$files/source"

cd "$here"
exec go test -tags qemu -count 1 -timeout 60m -v "$@"
