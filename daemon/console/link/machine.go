package link

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/stillme/stillme/daemon"
	"github.com/stillme/stillme/daemon/console/wire"
	"github.com/stillme/stillme/daemon/policy"
)

const (
	fleetQueueShelf = "console/fleet/"
	fleetTokenShelf = "secret/console/fleet/"
)

var errErased = errors.New("the console no longer knows this machine, which will join again")

// A credential is a fleet machine's token, and a digest of what it was issued
// for. A changed policy or host name, as on a cloned disk, means joining anew.
type credential struct {
	For   string `json:"for"`
	Token string `json:"token"`
}

// machine returns the task that reports a user to the fleet console, starting it if need be, or nil if there is none.
func (l *link) machine(u *daemon.User) *task {
	id := u.Who().ID
	if m := l.machines[id]; m != nil || l.fleet.Token == "" {
		return m
	}
	if s := u.Status(); !s.Agreed && s.Sessions == 0 {
		return nil
	}
	box, err := openOutbox(l.d.Machine(), fleetQueueShelf+id)
	if err != nil {
		l.d.Log().Warn("the events queued for the console are unreadable", "error", err)
	}
	m := &task{outbox: box}
	console := l.fleet
	m.start(l.running, func(ctx context.Context) { l.reportToFleet(ctx, u, box, console) })
	l.machines[id] = m
	return m
}

func (l *link) reportToFleet(ctx context.Context, u *daemon.User, box *outbox, console policy.Console) {
	var client *wire.Client
	var token, trouble string
	box.pump(ctx, func(ctx context.Context) (_ time.Duration, err error) {
		if client == nil {
			client, err = wire.NewClient(console.URL, console.CAFile)
		}
		if err == nil && token == "" {
			token, err = l.joinFleet(ctx, u, client, console.Token)
		}
		if err == nil {
			// A machine that was erased, or expired while it lay in a drawer, joins again. Only revoking the fleet token ends that.
			if _, err = box.deliver(ctx, client, token, stateOf(u.Status())); wire.IsRevoked(err) {
				token, err = "", cmp.Or(l.d.Machine().Save(fleetTokenShelf+u.Who().ID, nil), errErased)
			}
		}
		trouble = complain(l.d, trouble, err)
		return wire.Beat, err
	})
	if client != nil {
		defer client.Close()
	}
	if token != "" && l.running.Err() != nil {
		box.signOff(client, token)
	}
}

func (l *link) joinFleet(ctx context.Context, u *daemon.User, client *wire.Client, fleetToken string) (string, error) {
	host, err := os.Hostname()
	if err != nil {
		return "", err
	}
	name := fleetTokenShelf + u.Who().ID
	wanted := fmt.Sprintf("%x", sha256.Sum256([]byte(client.URL+" "+fleetToken+" "+host)))
	if held, err := load[credential](l.d.Machine(), name); err != nil || held.For == wanted {
		return held.Token, err
	}
	var joined wire.Joined
	if err := client.Call(ctx, wire.JoinPath, "", wire.Join{FleetToken: fleetToken, Host: host, Login: u.Who().Name, OS: runtime.GOOS}, &joined); err != nil {
		return "", err
	}
	_ = save(l.d.Machine(), name, credential{wanted, joined.Token}) // on a full disk it joins again at the next start
	return joined.Token, nil
}
