package x11

import (
	"net"
	"os"

	"golang.org/x/crypto/cryptobyte"
)

const cookieScheme = "MIT-MAGIC-COOKIE-1"

// Address families of Xauth.h.
const (
	familyLocal = 256
	familyWild  = 65535
)

// cookie gives the secret for a display, or nil: many servers need none, and
// one that does says so itself.
func cookie(file string, server net.Addr, number string) []byte {
	data, _ := os.ReadFile(file)
	address, _ := os.Hostname()
	local := true
	if tcp, ok := server.(*net.TCPAddr); ok && !tcp.IP.IsLoopback() {
		address, local = string(tcp.AddrPort().Addr().Unmap().AsSlice()), false
	}
	return findCookie(data, address, local, number)
}

// findCookie searches an Xauthority file. For a local server it settles for an
// entry under another host name, since laptops are renamed by their networks.
func findCookie(file []byte, address string, local bool, number string) []byte {
	var renamed []byte
	for in := cryptobyte.String(file); ; {
		var family uint16
		var host, display, scheme, secret cryptobyte.String
		if !in.ReadUint16(&family) || !in.ReadUint16LengthPrefixed(&host) || !in.ReadUint16LengthPrefixed(&display) ||
			!in.ReadUint16LengthPrefixed(&scheme) || !in.ReadUint16LengthPrefixed(&secret) {
			return renamed
		}
		switch {
		case string(scheme) != cookieScheme, len(display) > 0 && string(display) != number:
		case family == familyWild, string(host) == address:
			return secret
		case local && family == familyLocal && renamed == nil:
			renamed = secret
		}
	}
}
