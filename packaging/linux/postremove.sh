#!/bin/sh
# Only dpkg's purge erases the profiles. rpm, which has none, passes 0 for its last removal.
set -e
case "$1" in
purge | 0) rm -f /etc/systemd/system/multi-user.target.wants/stillme.service ;;
esac
[ "$1" != purge ] || rm -rf /var/lib/stillme
[ ! -d /run/systemd/system ] || systemctl daemon-reload
