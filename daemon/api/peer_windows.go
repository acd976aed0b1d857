package api

import (
	"fmt"
	"runtime"

	"golang.org/x/sys/windows"
)

var impersonatePipeClient = windows.NewLazySystemDLL("advapi32.dll").NewProc("ImpersonateNamedPipeClient")

// pipeCaller names the client of a pipe by the token that it connected with. A
// process ID would not do, since the process can exit and its ID be reused.
func pipeCaller(pipe windows.Handle) (Caller, error) {
	token, err := clientToken(pipe)
	if err != nil {
		return Caller{}, err
	}
	defer token.Close()
	who, err := TokenUser(token)
	if err != nil {
		return Caller{}, err
	}
	administrators, err := windows.CreateWellKnownSid(windows.WinBuiltinAdministratorsSid)
	if err != nil {
		return Caller{}, err
	}
	// Until it is elevated, an administrator's token holds the group only for denials.
	admin, err := token.IsMember(administrators)
	if err != nil {
		return Caller{}, err
	}
	var pid uint32
	err = windows.GetNamedPipeClientProcessId(pipe, &pid)
	return Caller{User: who, PID: int(pid), Admin: admin}, err
}

func clientToken(pipe windows.Handle) (windows.Token, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if ok, _, err := impersonatePipeClient.Call(uintptr(pipe)); uint32(ok) == 0 {
		return 0, err
	}
	var token windows.Token
	err := windows.OpenThreadToken(windows.CurrentThread(), windows.TOKEN_QUERY, true, &token)
	if err := windows.RevertToSelf(); err != nil {
		panic(fmt.Errorf("cannot stop acting as a caller: %w", err))
	}
	return token, err
}

// TokenUser is the account of a Windows token, named as os/user names it.
func TokenUser(token windows.Token) (User, error) {
	owner, err := token.GetTokenUser()
	if err != nil {
		return User{}, err
	}
	id := owner.User.Sid.String()
	if name, domain, _, err := owner.User.Sid.LookupAccount(""); err == nil {
		return User{ID: id, Name: domain + `\` + name}, nil
	}
	return User{ID: id, Name: id}, nil
}

// checkPipeOwner refuses a pipe that another user made under our name.
func checkPipeOwner(pipe windows.Handle, address string) error {
	descriptor, err := windows.GetSecurityInfo(pipe, windows.SE_KERNEL_OBJECT, windows.OWNER_SECURITY_INFORMATION)
	if err != nil {
		return fmt.Errorf("reading the owner of %s: %w", address, err)
	}
	owner, _, err := descriptor.Owner()
	if err != nil {
		return err
	}
	me, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return err
	}
	if owner == nil || !owner.Equals(me.User.Sid) && !owner.IsWellKnown(windows.WinLocalSystemSid) {
		return fmt.Errorf("%s belongs to another user", address)
	}
	return nil
}
