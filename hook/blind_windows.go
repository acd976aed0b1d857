package hook

import (
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/stillme/stillme/hook/winloop"
)

var (
	openInputDesktop = user32.NewProc("OpenInputDesktop")
	closeDesktop     = user32.NewProc("CloseDesktop")
	threadDesktop    = user32.NewProc("GetThreadDesktop")
	objectInfo       = user32.NewProc("GetUserObjectInformationW")
)

var elevatedWindow = &Fault{
	Cause: "Windows hides the keys typed into a program that runs as administrator",
	Cure:  "switch to another window, or install the stillme service, which sees them all",
}

var otherDesktop = &Fault{
	Cause: "a program has switched to a desktop of its own, where Windows hides the keys",
	Cure:  "close it, or set it to use the ordinary desktop",
}

// blindSpot reports why the keys being typed now would pass the hook by.
func blindSpot() *Fault {
	switch {
	case inputIsElsewhere():
		return otherDesktop
	case !windows.GetCurrentProcessToken().IsElevated() && foregroundIsElevated():
		return elevatedWindow
	}
	return nil
}

// inputIsElsewhere leaves out Windows's own desktops, where passwords are typed.
func inputIsElsewhere() bool {
	const readObjects = 1
	input := winloop.Do(openInputDesktop, 0, 0, readObjects)
	if input == 0 {
		return false
	}
	defer winloop.Do(closeDesktop, input)
	switch desktopName(input) {
	case desktopName(winloop.Do(threadDesktop, uintptr(windows.GetCurrentThreadId()))), "winlogon", "screen-saver", "disconnect":
		return false
	}
	return true
}

func desktopName(desktop uintptr) string {
	const uoiName = 2
	var name [256]uint16
	winloop.Do(objectInfo, desktop, uoiName, uintptr(unsafe.Pointer(&name)), unsafe.Sizeof(name), 0)
	return strings.ToLower(windows.UTF16ToString(name[:]))
}

func foregroundIsElevated() bool {
	var pid uint32
	if _, err := windows.GetWindowThreadProcessId(windows.GetForegroundWindow(), &pid); err != nil {
		return false
	}
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, pid)
	if err != nil {
		return false
	}
	defer windows.Close(process)
	var token windows.Token
	if err := windows.OpenProcessToken(process, windows.TOKEN_QUERY, &token); err != nil {
		return false
	}
	defer token.Close()
	return token.IsElevated()
}
