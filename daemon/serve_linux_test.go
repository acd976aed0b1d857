package daemon

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/store"
	"github.com/stillme/stillme/engine/testrig"
)

// as runs f on a thread that has really become another user, and that ends afterwards.
func as(uid uintptr, f func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		if _, _, errno := syscall.RawSyscall(syscall.SYS_SETRESUID, uid, uid, uid); errno != 0 {
			done <- errno
			return
		}
		done <- f()
	}()
	return <-done
}

func TestTheKernelSaysWhoIsCalling(t *testing.T) {
	if os.Geteuid() != 0 {
		testrig.Missing(t, "needs root, to call as two other users")
	}
	r := newRig(t)
	public := filepath.Dir(r.config.Dir)
	r.must(os.Chmod(public, 0o755))
	address := filepath.Join(public, "api.sock")
	l, err := api.Listen(address, true)
	r.must(err)
	ctx, stop := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := r.Serve(ctx, l); err != nil {
			t.Error(err)
		}
	})
	defer serving.Wait()
	defer stop()

	client := api.NewClient(address)
	r.must(as(61001, func() error { return client.Call(ctx, api.MethodEnroll, api.EnrollParams{State: ownerState()}, nil) }))
	var export api.Export
	r.must(as(61002, func() error { return client.Call(ctx, api.MethodExport, nil, &export) }))
	if export.User.ID != "61002" || export.Consent != nil {
		t.Errorf("the second user's export is %+v", export)
	}
	r.must(as(61002, func() error { return client.Call(ctx, api.MethodForget, nil, nil) }))
	client.User = "61001"
	r.fails(as(61002, func() error { return client.Call(ctx, api.MethodForget, nil, nil) }), "only an administrator")
	r.fails(as(61002, func() error { _, err := os.ReadFile(filepath.Join(r.config.Dir, store.FileName)); return err }), "permission denied")

	// The policy is followed without a restart, and root may look.
	r.must(os.WriteFile(r.config.PolicyFiles[0].Path, []byte(`mode = "alert"`), 0o600))
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		s, err := client.Status(ctx)
		if err != nil || !s.Enrolled || time.Now().After(deadline) {
			t.Fatalf("the first user's status is %+v, %v", s, err)
		}
		if s.Mode == "alert" {
			return
		}
	}
}
