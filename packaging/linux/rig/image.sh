#!/bin/sh
# Builds the Debian guest that the QEMU rig boots, into the folder given.
# It holds desktops and lockers but nothing of stillme's. Needs root.
set -eu
out=$1
root=$out/root
rm -rf "$root"
mkdir -p "$out"

system=systemd,systemd-sysv,udev,dbus,dbus-user-session,libpam-systemd,login,kmod,procps,polkitd,kbd
x11=xserver-xorg-core,xserver-xorg-input-libinput,xinit,xauth,xvfb,xdotool,xterm,i3lock,xss-lock,dunst
wayland=sway,swaylock,swayidle,fonts-dejavu-core
mmdebstrap --variant=apt \
	--dpkgopt='path-exclude=/usr/share/man/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
	--essential-hook='mkdir -p "$1/etc/initramfs-tools/conf.d" "$1/usr/share/initramfs-tools/modules.d" &&
		printf "MODULES=list\nCOMPRESS=gzip\nCOMPRESSLEVEL=1\n" >"$1/etc/initramfs-tools/conf.d/rig" &&
		printf "virtio_pci\nvirtio_blk\next4\ncrc32c_generic\n" >"$1/usr/share/initramfs-tools/modules.d/rig"' \
	--aptopt='Acquire::Check-Valid-Until "false"' \
	--include="linux-image-amd64,initramfs-tools,$system,$x11,$wayland,interception-tools,jq,rpm" \
	bookworm "$root"

# The rig drives the guest through a root shell on a virtio port.
cat >"$root/etc/systemd/system/rig.service" <<'UNIT'
[Unit]
After=systemd-user-sessions.service
[Service]
ExecStart=/bin/sh -c 'until [ -e /dev/virtio-ports/rig ]; do sleep 1; done; exec sh <>/dev/virtio-ports/rig >&0 2>&0'
KillMode=process
Restart=always
RestartSec=2
[Install]
WantedBy=multi-user.target
UNIT
chroot "$root" systemctl enable rig.service
chroot "$root" systemctl disable udevmon.service
echo rig >"$root/etc/hostname"

cp -L "$root/vmlinuz" "$root/initrd.img" "$out"
mke2fs -q -F -t ext4 -d "$root" "$out/root.img.new" 3G
mv "$out/root.img.new" "$out/root.img"
rm -rf "$root"
