# packaging/build.sh runs nfpm on this file, from the top of the repository.
name: stillme
arch: ${ARCH}
version: ${VERSION}
section: admin
priority: optional
maintainer: The stillme authors
homepage: https://github.com/stillme/stillme
license: MIT
description: |-
  Locks the screen when someone else is typing
  stillme learns the typing rhythm of each user who agrees. When someone else
  types, it warns in the tray and locks the screen. It never stores or sends
  which keys are pressed.
umask: 0o022
contents:
  - { src: "${BIN}/stillme", dst: /usr/bin/stillme, expand: true, file_info: { mode: 0o755 } }
  - { src: "${BIN}/stillme-tray", dst: /usr/bin/stillme-tray, expand: true, file_info: { mode: 0o755 } }
  - { src: "${BIN}/stillme.bash", dst: /usr/share/bash-completion/completions/stillme, expand: true }
  - { src: "${BIN}/stillme.fish", dst: /usr/share/fish/vendor_completions.d/stillme.fish, expand: true }
  - { src: "${BIN}/stillme.zsh", dst: /usr/share/zsh/vendor-completions/_stillme, expand: true, packager: deb }
  - { src: "${BIN}/stillme.zsh", dst: /usr/share/zsh/site-functions/_stillme, expand: true, packager: rpm }
  - { src: daemon/service/linux/stillme.service, dst: /usr/lib/systemd/system/stillme.service }
  - { src: daemon/service/linux/io.github.stillme.policy, dst: /usr/share/polkit-1/actions/io.github.stillme.policy }
  - { src: daemon/service/linux/stillme-tray.desktop, dst: /etc/xdg/autostart/stillme-tray.desktop, type: config|noreplace }
  - { dst: /etc/stillme, type: dir }
  - { src: daemon/policy/policy.toml, dst: /etc/stillme/policy.toml, type: config|noreplace }
  - { dst: /usr/share/doc/stillme, type: dir }
  - { src: docs/*.md, dst: /usr/share/doc/stillme/ }
  - { src: LICENSE, dst: /usr/share/doc/stillme/copyright }
scripts:
  postinstall: packaging/linux/postinstall.sh
  preremove: packaging/linux/preremove.sh
  postremove: packaging/linux/postremove.sh
overrides:
  deb:
    depends: [systemd, libpam-systemd, default-dbus-system-bus | dbus, polkitd | policykit-1]
  rpm:
    depends: [systemd, polkit]
