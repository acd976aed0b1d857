#!/bin/sh
# dpkg passes "configure" and the version before, if any; rpm, how many versions are installed.
set -e
case "$1:${2:-}" in
configure: | 1:) systemctl --quiet enable stillme.service || true ;; # fails if it is masked
esac
# An image that is being built has no systemd running yet.
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
	if systemctl --quiet is-enabled stillme.service; then
		systemctl restart stillme.service
	else
		systemctl try-restart stillme.service || true
	fi
fi
