//go:build qemu

package rig

const nothingLeft = "! find /var/lib /etc /run /usr -name '*stillme*' -not -path '/run/user/*' | grep ."

func install(d *desk) {
	d.sh("dpkg -i /mnt/stillme_0.1.0_amd64.deb")
	d.sh("stillme service status | grep 'is running'")
	d.t.Log(d.sh("systemd-analyze security stillme | tail -n 1"))
}

func upgradeAndPurge(d *desk) {
	d.sh(`echo 'event_days = 30' >/etc/stillme/policy.toml`)
	d.await(d.logged("policy_reloaded"))
	d.sh(`dpkg-deb -R /mnt/stillme_0.1.0_amd64.deb /tmp/deb && sed -i 's/^Version:.*/Version: 0.1.1/' /tmp/deb/DEBIAN/control &&
		dpkg-deb -Znone -b /tmp/deb /tmp/next.deb && dpkg -i /tmp/next.deb && grep -x 'event_days = 30' /etc/stillme/policy.toml`)
	d.await(d.logged("started"))
	d.ownerPasses(1)
	d.sh("dpkg -r stillme && ! systemctl is-active stillme && dpkg -i /tmp/next.deb")
	d.protecting()
	d.sh("dpkg -P stillme")
	d.await("! pgrep -x stillme")
	d.sh(nothingLeft)
}

// rpm runs the package's scripts under Debian's rpm, which knows none of the installed packages.
func rpm(d *desk) {
	const command, file = "HOME=/root rpm --nodeps ", " /mnt/stillme-0.1.0-1.x86_64.rpm"
	d.logOut()
	d.sh(command + "-i" + file)
	d.logIn(3, "owner")
	enrol(d, "ownerpass")
	d.protecting()
	d.sh(command + "--reinstall" + file)
	d.protecting()
	d.sh(command + "-e stillme && ! systemctl is-active stillme && " + command + "-i" + file)
	d.protecting()
	d.sh(command + "-e stillme && rm -r /var/lib/stillme")
	d.await("! pgrep -x stillme")
	d.sh(nothingLeft)
}

func fromClone(d *desk) {
	d.logOut()
	d.refused("owner", "/mnt/clone/stillme service install", "administrator")
	d.sh("/mnt/clone/stillme service install && stillme service install && stillme service stop && stillme service start")
	d.logIn(3, "owner")
	enrol(d, "ownerpass")
	d.logOut()
	d.logIn(1, "owner")
	protectsX11(d)
	d.sh("stillme service uninstall --purge | grep 'not installed' && ! test -e /var/lib/stillme")
}
