#!/bin/sh
# Packs the Windows programs into an MSI. packaging/build.sh calls it.
#
#   build.sh VERSION ARCH BINDIR OUTDIR
#
# Sign the programs in BINDIR before this step, and the MSI after it.
set -eu
version=$1 arch=$2 bin=$3
msi=$4/stillme-$version-windows-$arch.msi
root=$(dirname "$0")/../..
command -v wixl msibuild >/dev/null || {
	echo "The MSI needs wixl and msibuild: install the packages wixl and msitools." >&2
	exit 1
}

files=$(mktemp -d)
trap 'rm -rf "$files"' EXIT
cp "$bin/stillme.exe" "$bin/stillme-tray.exe" "$files"
cp "$root/daemon/policy/policy.toml" "$files/policy.example.toml"
cp "$root/LICENSE" "$files/LICENSE.txt"
cp "$root/packaging/windows/stillme.wxs" "$files"
# Windows Installer knows only numbers: 1.2.0-rc1 is 1.2.0 to it.
numbers=$(echo "${version#v}" | sed 's/[^0-9.].*//')
(cd "$files" && wixl --arch x64 -D Version="$numbers" -o stillme.msi stillme.wxs)
if [ "$arch" = arm64 ]; then
	# wixl has no Arm target, but the platform's name is all that differs.
	msibuild "$files/stillme.msi" -s stillme stillme "Arm64;1033"
fi
mv "$files/stillme.msi" "$msi"
