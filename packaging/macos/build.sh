#!/bin/sh
# Lays out the macOS bundle and launchd files, ready for codesign and pkgbuild,
# which need a Mac: see docs/macos.md. packaging/build.sh calls it.
#
#   build.sh VERSION ARCH BINDIR OUTDIR
set -eu
version=$1 arch=$2 bin=$3 out=$4
root=$(dirname "$0")/../..
files=$root/daemon/service/macos
name=stillme-$version-macos-$arch
app="Library/Application Support/stillme/stillme.app/Contents"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
umask 022
payload=$work/$name/root
mkdir -p "$payload/$app/MacOS" "$payload/$app/Resources" "$payload/Library/LaunchDaemons" "$payload/Library/LaunchAgents" "$work/$name/scripts"
cp "$bin/stillme" "$bin/stillme-tray" "$payload/$app/MacOS"
sed "s|<string>0.0.0</string>|<string>${version#v}</string>|" "$files/Info.plist" >"$payload/$app/Info.plist"
cp "$root/daemon/policy/policy.toml" "$payload/$app/Resources/policy.example.toml"
cp "$root/LICENSE" "$payload/$app/Resources"
cp "$files/io.github.stillme.plist" "$payload/Library/LaunchDaemons"
cp "$files/io.github.stillme.tray.plist" "$payload/Library/LaunchAgents"
cp "$root/packaging/macos/postinstall" "$work/$name/scripts"
tar -C "$work" -czf "$out/$name.tar.gz" "$name"
