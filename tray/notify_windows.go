package tray

import (
	"errors"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/stillme/stillme/daemon/api"
)

var (
	notifyIcon = windows.NewLazySystemDLL("shell32.dll").NewProc("Shell_NotifyIconW")
	findWindow = windows.NewLazySystemDLL("user32.dll").NewProc("FindWindowExW")
)

// fyne.io/systray has no notifications, so ours hang from its icon, which these name.
const (
	iconWindowClass = "SystrayClass"
	iconID          = 100
)

// notify shows a balloon, which Windows 10 and later present as a toast.
func notify(n notification) error {
	const modify, withInfo, infoSign, warningSign = 1, 0x10, 1, 2
	data := struct { // NOTIFYICONDATAW
		size                uint32
		window              windows.HWND
		id, flags, callback uint32
		icon                windows.Handle
		tip                 [128]uint16
		state, stateMask    uint32
		body                [256]uint16
		version             uint32
		title               [64]uint16
		sign                uint32
		guid                windows.GUID
		balloonIcon         windows.Handle
	}{window: iconWindow(), id: iconID, flags: withInfo, sign: infoSign}
	data.size = uint32(unsafe.Sizeof(data))
	if n.Urgent {
		data.sign = warningSign
	}
	fit(data.title[:], n.Title)
	fit(data.body[:], n.Body+" ") // An empty body would hide the balloon.
	if ok, _, _ := notifyIcon.Call(modify, uintptr(unsafe.Pointer(&data))); uint32(ok) == 0 {
		return errors.New("the taskbar refused the notification")
	}
	return nil
}

// fit copies text into a zeroed field, cutting it short if it must.
func fit(field []uint16, text string) {
	units := utf16.Encode([]rune(text))
	if n := copy(field[:len(field)-1], units); n < len(units) {
		field[n-1] = '…'
	}
}

// iconWindow is this process's window of the class; other programs use the library too.
func iconWindow() windows.HWND {
	for window := nextWindow(0, iconWindowClass); window != 0; window = nextWindow(window, iconWindowClass) {
		var pid uint32
		if _, err := windows.GetWindowThreadProcessId(window, &pid); err == nil && pid == windows.GetCurrentProcessId() {
			return window
		}
	}
	return 0
}

func nextWindow(after windows.HWND, class string) windows.HWND {
	window, _, _ := findWindow.Call(0, uintptr(after), uintptr(unsafe.Pointer(windows.StringToUTF16Ptr(class))), 0)
	return windows.HWND(window)
}

func hostProblem() *api.Problem {
	if nextWindow(0, "Shell_TrayWnd") != 0 {
		return nil
	}
	return &api.Problem{
		Cause: "this desktop has no taskbar, so no icon and no notifications",
		Cure:  `protection and "stillme status" work without them; start explorer.exe to have them`,
	}
}
