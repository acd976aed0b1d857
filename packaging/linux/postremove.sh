#!/bin/sh
# rpm has no purge, so its last removal is one: biometric data is not left behind unowned.
set -e
case "$1" in
purge | 0) rm -rf /var/lib/stillme /etc/systemd/system/multi-user.target.wants/stillme.service ;;
esac
[ ! -d /run/systemd/system ] || systemctl daemon-reload
