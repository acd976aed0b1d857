package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/user"
	"strconv"
	"time"

	"github.com/stillme/stillme/daemon/api"
)

// Limits on each caller, so that one local user cannot starve the service.
const (
	maxCalls       = 16
	maxRequest     = 2 << 20 // several times the largest profile
	requestTimeout = 10 * time.Second
	promptTimeout  = 5 * time.Minute
)

// Client calls this daemon from inside its own process, as the user who runs it.
func (d *Daemon) Client() *api.Client {
	return &api.Client{Dial: func(ctx context.Context) (io.ReadWriteCloser, error) {
		near, far := net.Pipe()
		go d.answer(ctx, far, api.Caller{User: d.owner, PID: os.Getpid()})
		return near, nil
	}}
}

// answer serves one call.
func (d *Daemon) answer(ctx context.Context, conn io.ReadWriteCloser, caller api.Caller) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { conn.Close() })
	out := json.NewEncoder(conn)
	send := func(reply api.Reply) error {
		defer time.AfterFunc(requestTimeout, cancel).Stop()
		return out.Encode(reply)
	}
	result := func(v any) error {
		raw, err := json.Marshal(v)
		if err != nil {
			return err
		}
		return send(api.Reply{Result: raw})
	}
	defer d.countCall(caller, -1)
	if d.countCall(caller, +1) > maxCalls {
		sleep(ctx, 20*time.Millisecond) // calls that have been answered may not have ended yet
	}
	if d.countCall(caller, 0) > maxCalls {
		d.user(caller.User).nudgeWatchers()
		return
	}
	var request api.Request
	slow := time.AfterFunc(requestTimeout, cancel)
	err := json.NewDecoder(io.LimitReader(conn, maxRequest)).Decode(&request)
	slow.Stop()
	if err != nil {
		err = fmt.Errorf("a request must be JSON of 2 MiB at most: %w", err)
	} else {
		err = d.dispatch(ctx, caller, request, result)
	}
	if err != nil {
		_ = send(api.Reply{Error: err.Error()}) // fails only if the caller has gone
	}
}

func (d *Daemon) countCall(caller api.Caller, change int) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.calls[caller.User.ID] += change
	return d.calls[caller.User.ID]
}

func (d *Daemon) dispatch(ctx context.Context, caller api.Caller, request api.Request, result func(any) error) error {
	u, err := d.subject(caller, request.User)
	if err != nil {
		return err
	}
	switch request.Method {
	case api.MethodWatch:
		return u.watch(ctx, result)
	case api.MethodDoctor:
		checks := []api.Check{}
		if d.config.Checks != nil {
			checks = d.config.Checks(ctx, caller)
		}
		return result(checks)
	}
	m, ok := d.methods[request.Method]
	if !ok {
		return fmt.Errorf("this stillme has no method %.40q", request.Method)
	}
	if err := u.authorize(ctx, caller, m.action); err != nil {
		return err
	}
	done := u.use()
	v, err := m.handle(ctx, u, request.Params)
	done()
	if err != nil {
		return err
	}
	return result(v)
}

// subject is the user whom a call concerns: the caller, unless an administrator names another.
func (d *Daemon) subject(caller api.Caller, name string) (*User, error) {
	switch {
	case !d.Service() && !caller.Admin && caller.User.ID != d.owner.ID:
		return nil, errors.New("this stillme belongs to another user")
	case name == "" || name == caller.User.Name:
		return d.user(caller.User), nil
	case !d.Service():
		return nil, errors.New("--user needs the system service")
	case !caller.Admin:
		return nil, errors.New("only an administrator may act for another user")
	}
	if account, err := user.Lookup(name); err == nil {
		return d.user(api.User{ID: account.Uid, Name: account.Username}), nil
	}
	for _, u := range d.Users() { // a deleted account, or one from a directory
		if u.who.Name == name || u.who.ID == name {
			return u, nil
		}
	}
	return nil, fmt.Errorf("there is no user %.64q", name)
}

// authorize is the one gate before every action. The person at the keyboard may be the intruder,
// so being the right user is not enough, and no approval is remembered.
func (u *User) authorize(ctx context.Context, caller api.Caller, action api.Action) error {
	if action == "" || !u.d.Service() {
		return nil
	}
	if caller.Admin {
		consents := action == api.ActionEnroll || action == api.ActionJoin
		if consents && caller.User.ID != u.who.ID && !u.Status().Agreed {
			return fmt.Errorf(`only %s can agree to the notice, with "stillme enroll"`, u.who.Name)
		}
		return nil
	}
	if !u.prompting.TryLock() {
		return errors.New("another request is waiting for your password")
	}
	defer u.prompting.Unlock()
	ctx, cancel := context.WithTimeout(ctx, promptTimeout)
	defer cancel()
	err := u.d.config.Authorizer.Authorize(ctx, caller, action)
	if err == nil {
		return nil
	}
	u.change(func() {
		if u.quietDenials.first(u) {
			u.emit(api.EventDenied, fmt.Sprintf("A request to %s was not approved", action),
				map[string]string{"action": string(action), "pid": strconv.Itoa(caller.PID)})
		}
	})
	return fmt.Errorf("%s was not approved: %w", action, err)
}

// watch sends the status, and then each update.
func (u *User) watch(ctx context.Context, send func(any) error) error {
	u.nudgeWatchers()
	done := u.use()
	var updates <-chan api.Update
	var now api.Status
	u.change(func() {
		u.publish()
		updates = u.subscribe(ctx)
		now = u.published
	})
	done()
	err := send(api.Update{User: u.who, Status: &now})
	for err == nil {
		update, ok := <-updates
		if !ok {
			break
		}
		err = send(update)
	}
	return err
}

// nudgeWatchers repeats the status. The daemon never reads from a watcher, so a write is how it
// finds that one has gone.
func (u *User) nudgeWatchers() {
	u.change(func() { u.published = api.Status{} })
}
