package quartz

import "errors"

// A Login is one user's graphical session.
type Login struct {
	UID int
	// Locked is also true while another user has the screen.
	Locked bool
	// SecureInputPID is the process that macOS blames for Secure Input, or 0.
	SecureInputPID int
}

// Logins lists the graphical sessions. It reads the I/O Registry, which any
// process can see and only root can change. Apple does not document the keys
// for the lock and for Secure Input; `ioreg -d1 -k IOConsoleUsers` shows them.
func Logins() ([]Login, error) {
	a, err := Load()
	if err != nil {
		return nil, err
	}
	root, key := a.IORegistryGetRootEntry(0), a.NewString("IOConsoleUsers")
	defer a.IOObjectRelease(root)
	defer a.CFRelease(key)
	list := a.IORegistryEntryCreateCFProperty(root, key, 0, 0)
	if list == 0 {
		return nil, errors.New("macOS does not list its login sessions")
	}
	defer a.CFRelease(list)

	var logins []Login
	for i := range a.CFArrayGetCount(list) {
		session := a.CFArrayGetValueAtIndex(list, i)
		if a.number(session, "kCGSessionLoginDoneKey") == 0 {
			continue // the login window
		}
		logins = append(logins, Login{
			UID:            a.number(session, "kCGSSessionUserIDKey"),
			Locked:         a.number(session, "CGSSessionScreenIsLocked") != 0 || a.number(session, "kCGSSessionOnConsoleKey") == 0,
			SecureInputPID: a.number(session, "kCGSSessionSecureInputPID"),
		})
	}
	return logins, nil
}

// number reads a number or a Boolean from a dictionary. A missing one is 0.
func (a *API) number(dictionary Ref, name string) int {
	key := a.NewString(name)
	defer a.CFRelease(key)
	const sint64 = 4 // kCFNumberSInt64Type
	var n int64
	switch value := a.CFDictionaryGetValue(dictionary, key); {
	case value == 0:
	case a.CFGetTypeID(value) == a.CFNumberGetTypeID():
		a.CFNumberGetValue(value, sint64, &n)
	case a.CFGetTypeID(value) == a.CFBooleanGetTypeID() && a.CFBooleanGetValue(value):
		n = 1
	}
	return int(n)
}
