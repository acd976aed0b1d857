#!/bin/sh
# dpkg passes "remove", and rpm 0, when this is not an upgrade.
set -e
case "$1" in
remove | 0) [ ! -d /run/systemd/system ] || systemctl stop stillme.service ;;
esac
