#!/bin/sh
# Gives the rig's guest two users. Logging in starts X11 on tty1, sway on tty2,
# and nothing on the other terminals.
set -eu
for name in owner other; do
	useradd -m -s /bin/bash $name
	echo "$name:${name}pass" | chpasswd -c SHA512
done

cd /home/owner
cat >.bash_profile <<'END'
case $XDG_VTNR in
1) exec startx >/tmp/x11.log 2>&1 ;;
2) WLR_RENDERER=pixman WLR_NO_HARDWARE_CURSORS=1 exec sway >/tmp/sway.log 2>&1 ;;
esac
END
cat >.xinitrc <<'END'
systemctl --user import-environment DISPLAY XAUTHORITY
xss-lock -- i3lock -n -c 203040 &
dunst &
systemctl --user start autostart.target
exec xterm -geometry 160x48+0+0 -e sh -c 'stty -icanon -isig; cat >/tmp/typed'
END
mkdir -p .config/sway .config/systemd/user
# Desktops start the entries of /etc/xdg/autostart through this target.
printf '[Unit]\nWants=xdg-desktop-autostart.target\n' >.config/systemd/user/autostart.target
cat >.config/sway/config <<'END'
xwayland disable
bar {
	position top
}
END
chown -R owner: .
