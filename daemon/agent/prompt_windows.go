package agent

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/stillme/stillme/daemon/api"
)

var (
	credui            = windows.NewLazySystemDLL("credui.dll")
	promptCredentials = credui.NewProc("CredUIPromptForWindowsCredentialsW")
	packCredentials   = credui.NewProc("CredPackAuthenticationBufferW")
	unpackCredentials = credui.NewProc("CredUnPackAuthenticationBufferW")
	logonUser         = windows.NewLazySystemDLL("advapi32.dll").NewProc("LogonUserW")
)

const (
	genericPrompt    = 1 // CREDUIWIN_GENERIC: a name and a password
	genericPacking   = 4 // CRED_PACK_GENERIC_CREDENTIALS
	logonInteractive = 2
)

// credentials are arrays, not strings, so that they can be wiped. Each ends in a 0.
type credentials struct {
	Name     [514]uint16 // CREDUI_MAX_USERNAME_LENGTH + 1
	Password [257]uint16 // CREDUI_MAX_PASSWORD_LENGTH + 1
}

// Authorize shows the Windows credential prompt on the caller's desktop. The
// prompt runs as the user, and so is not trusted: it returns what was typed,
// and the service itself has Windows check it.
func Authorize(ctx context.Context, caller api.Caller, action api.Action) error {
	var id uint32
	if err := windows.ProcessIdToSessionId(uint32(caller.PID), &id); err != nil {
		return fmt.Errorf("finding your session: %w", err)
	}
	elsewhere := errors.New("there is no desktop of yours to ask for the password on: run this on your own desktop, or as an administrator")
	token, err := Session(id).UserToken()
	if err != nil {
		return elsewhere
	}
	defer token.Close()
	if who, err := api.TokenUser(token); err != nil || who.ID != caller.User.ID {
		return elsewhere
	}

	ctx, cancel := context.WithTimeout(ctx, promptPatience)
	defer cancel()
	var typed credentials
	reply := &boundedBuffer{data: make([]byte, 0, binary.Size(typed))}
	defer func() {
		clear(reply.data)
		typed = credentials{}
	}()
	if err := runAgent(ctx, token, reply, jobPrompt, string(action), caller.User.Name); err != nil {
		return err
	}
	if _, err := binary.Decode(reply.data, binary.LittleEndian, &typed); err != nil {
		return errors.New("the prompt gave no password")
	}
	return typed.prove(caller.User)
}

// A boundedBuffer never grows, so it leaves no copies behind.
type boundedBuffer struct{ data []byte }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if len(p) > cap(b.data)-len(b.data) {
		return 0, bytes.ErrTooLarge
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

// prove signs in with c, and checks that it opens who's account and no other.
// A wrong password counts towards the account's lockout, as at the lock screen.
func (c *credentials) prove(who api.User) error {
	c.Password[len(c.Password)-1] = 0
	if c.Password[0] == 0 {
		return errors.New("an empty password proves nothing")
	}
	name := windows.UTF16ToString(c.Name[:])
	var domain *uint16 // stays nil for name@domain
	if before, after, found := strings.Cut(name, `\`); found {
		domain, name = windows.StringToUTF16Ptr(before), after
	}
	var token windows.Token
	if ok, _, err := logonUser.Call(uintptr(unsafe.Pointer(windows.StringToUTF16Ptr(name))), uintptr(unsafe.Pointer(domain)),
		uintptr(unsafe.Pointer(&c.Password)), logonInteractive, 0, uintptr(unsafe.Pointer(&token))); uint32(ok) == 0 {
		return fmt.Errorf("the password was not accepted: %w", err)
	}
	defer token.Close()
	if proven, err := api.TokenUser(token); err != nil || proven.ID != who.ID {
		return fmt.Errorf("that is not the password of %s", who.Name)
	}
	return nil
}

// prompt asks for the password of the named account, and writes the answer to
// the service.
func prompt(action api.Action, account string) error {
	var filled [2048]byte
	filledSize := uint32(len(filled))
	if ok, _, err := packCredentials.Call(genericPacking, uintptr(unsafe.Pointer(windows.StringToUTF16Ptr(account))),
		uintptr(unsafe.Pointer(new(uint16))), uintptr(unsafe.Pointer(&filled)), uintptr(unsafe.Pointer(&filledSize))); uint32(ok) == 0 {
		return fmt.Errorf("preparing the password prompt: %w", err)
	}
	info := struct { // CREDUI_INFOW
		size             uint32
		parent           windows.HWND
		message, caption *uint16
		banner           windows.Handle
	}{message: windows.StringToUTF16Ptr(action.Prompt()), caption: windows.StringToUTF16Ptr("stillme")}
	info.size = uint32(unsafe.Sizeof(info))
	var packed *byte
	var kind, packedSize uint32
	if status, _, _ := promptCredentials.Call(uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&kind)),
		uintptr(unsafe.Pointer(&filled)), uintptr(filledSize),
		uintptr(unsafe.Pointer(&packed)), uintptr(unsafe.Pointer(&packedSize)), 0, genericPrompt); uint32(status) != 0 {
		return fmt.Errorf("no password was given: %w", windows.Errno(uint32(status)))
	}
	defer windows.CoTaskMemFree(unsafe.Pointer(packed))
	defer clear(unsafe.Slice(packed, packedSize))

	var typed credentials
	var domain [338]uint16 // A generic prompt leaves the domain in the name.
	nameSize, domainSize, passwordSize := uint32(len(typed.Name)), uint32(len(domain)), uint32(len(typed.Password))
	if ok, _, err := unpackCredentials.Call(0, uintptr(unsafe.Pointer(packed)), uintptr(packedSize),
		uintptr(unsafe.Pointer(&typed.Name)), uintptr(unsafe.Pointer(&nameSize)),
		uintptr(unsafe.Pointer(&domain)), uintptr(unsafe.Pointer(&domainSize)),
		uintptr(unsafe.Pointer(&typed.Password)), uintptr(unsafe.Pointer(&passwordSize))); uint32(ok) == 0 {
		return fmt.Errorf("reading the password: %w", err)
	}
	return binary.Write(os.Stdout, binary.LittleEndian, &typed)
}
