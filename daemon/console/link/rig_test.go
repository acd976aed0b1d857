package link

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stillme/stillme/daemon"
	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/console"
	"github.com/stillme/stillme/daemon/console/consoletest"
	"github.com/stillme/stillme/daemon/lock"
	"github.com/stillme/stillme/daemon/policy"
	"github.com/stillme/stillme/daemon/session"
	"github.com/stillme/stillme/engine"
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/stroke"
	"github.com/stillme/stillme/engine/synth"
	"github.com/stillme/stillme/hook"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A network stands between a daemon and a real console. It records all that
// the daemon sends, and can fail before or after the console has acted.
type network struct {
	URL, database     string
	admin             *consoletest.Caller
	down, loseReplies atomic.Bool
	lost              atomic.Int32

	mu   sync.Mutex
	sent bytes.Buffer
}

func newNetwork(t *testing.T) *network {
	c := consoletest.Start(t, console.Options{})
	n := &network{database: c.Options.DB, admin: consoletest.Admin(t, c.Started)}
	target, err := url.Parse(c.URL)
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy.ModifyResponse = func(*http.Response) error {
		if n.loseReplies.Load() {
			n.lost.Add(1)
			return io.ErrUnexpectedEOF
		}
		return nil
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		n.mu.Lock()
		n.sent.Write(body)
		n.mu.Unlock()
		if r.Body = io.NopCloser(bytes.NewReader(body)); n.down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	n.URL = server.URL
	return n
}

// count is how often the daemon has sent some text.
func (n *network) count(text string) int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return strings.Count(n.sent.String(), text)
}

// A computer is a real daemon, with a made-up keyboard and screen.
type computer struct {
	t      *testing.T
	config daemon.Config
	daemon *daemon.Daemon
	client *api.Client
	stop   func()
	owner  *synth.Typist
	clock  time.Duration
	sink   chan hook.Sink
	locks  atomic.Int32
}

func newComputer(t *testing.T, service bool, policyText string) *computer {
	c := &computer{t: t, owner: synth.Owner()}
	c.config = daemon.Config{Dir: t.TempDir(), Extensions: []daemon.Extension{Extension}, Log: slog.New(slog.DiscardHandler),
		PolicyFiles: []policy.File{{Path: filepath.Join(t.TempDir(), "policy.toml")}}}
	if service {
		c.config.Authorizer = c
	}
	c.setPolicy(policyText)
	c.start()
	t.Cleanup(func() { c.stop() })
	return c
}

func (c *computer) setPolicy(text string) {
	must(c.t, os.WriteFile(c.config.PolicyFiles[0].Path, []byte(text), 0o600))
}

func (c *computer) start() {
	d, err := daemon.Open(c.config)
	must(c.t, err)
	me, err := user.Current()
	must(c.t, err)
	address := api.PrivateAddress(c.config.Dir)
	listener, err := api.Listen(address, false)
	must(c.t, err)
	c.daemon, c.client, c.sink = d, api.NewClient(address), make(chan hook.Sink, 1)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = d.Serve(ctx, listener) })
	running.Go(func() {
		d.Protect(ctx, session.Session{ID: "desk", User: me.Uid, Name: "user01", Source: c, Screen: c})
	})
	c.stop = sync.OnceFunc(func() {
		cancel()
		running.Wait()
		must(c.t, d.Close())
	})
}

func (c *computer) restart() { c.stop(); c.start() }

func (*computer) Authorize(context.Context, api.Caller, api.Action) error { return nil }

func (c *computer) Run(ctx context.Context, sink hook.Sink) error {
	sink.Health(nil)
	c.sink <- sink
	<-ctx.Done()
	<-c.sink
	return nil
}

func (c *computer) Ways([]string) []lock.Way {
	return []lock.Way{{Name: "test", Request: func(context.Context) error { c.locks.Add(1); return nil }, Confirm: func(context.Context) bool { return true }}}
}

func (*computer) Locked(context.Context) bool { return false }

func (*computer) Watch(ctx context.Context, changed func(bool)) error {
	changed(false)
	<-ctx.Done()
	return nil
}

// write types at once, with the times that the typist would have taken.
func (c *computer) write(keystrokes []stroke.Keystroke) {
	sink := <-c.sink
	defer func() { c.sink <- sink }()
	events := stroke.Events(keystrokes)
	shift := c.clock + time.Second - events[0].Time
	for _, e := range events {
		c.clock = e.Time + shift
		sink.Key(hook.Event{Key: uint16(e.Key), Down: e.Down, Time: c.clock})
	}
}

func call[T any](c *computer, method string, params any) (result T) {
	c.t.Helper()
	must(c.t, c.client.Call(c.t.Context(), method, params, &result))
	return result
}

func (c *computer) enrol() *computer {
	state, err := engine.Enrol(encoder.Default(), c.owner.Type(2000))
	must(c.t, err)
	text, err := json.Marshal(state)
	must(c.t, err)
	call[api.Status](c, api.MethodEnroll, api.EnrollParams{State: text})
	return c
}

func (c *computer) await(what string, condition func(Class) bool) {
	c.t.Helper()
	consoletest.Eventually(c.t, what, func() bool { return condition(call[[]Class](c, MethodClasses, nil)[0]) })
}

// awaitEvents waits until the daemon has stored as many events of a name as want.
func (c *computer) awaitEvents(event string, want int) {
	c.t.Helper()
	consoletest.Eventually(c.t, event, func() bool {
		n := 0
		for _, e := range call[[]api.Event](c, api.MethodEvents, api.EventsParams{}) {
			if e.Name == event {
				n++
			}
		}
		return n >= want
	})
}
