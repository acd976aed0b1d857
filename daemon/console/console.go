// Package console runs the web server for proctors and admins.
package console

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/stillme/stillme/daemon/console/db"
	"github.com/stillme/stillme/daemon/console/live"
	"github.com/stillme/stillme/daemon/console/web"
	"github.com/stillme/stillme/daemon/console/wire"
)

// Options say how to run a console.
type Options struct {
	Listen string
	// DB is a postgres:// URL or the path of a SQLite file.
	DB string
	// URL is where people reach the console, if not at Listen.
	URL             string
	TLSCert, TLSKey string
	// Proxies are the addresses or networks of the load balancers in front.
	Proxies []string
	// EventDays is how long the fleet's events are kept, and ExamDays exams' evidence.
	EventDays, ExamDays int
	// Invite names an account to make a sign-in link for, as an admin if it is new.
	Invite string
	Log    *slog.Logger
}

// Started describes a console that is answering.
type Started struct {
	Address string `json:"address"`
	URL     string `json:"url"`
	// Setup is the one-time link that makes the first account, while there is none.
	Setup      string `json:"setup_url,omitempty"`
	Invitation string `json:"invitation_url,omitempty"`
}

// Run serves until ctx ends. It calls started once it listens.
func Run(ctx context.Context, o Options, started func(Started)) error {
	config, err := o.check()
	if err != nil {
		return err
	}
	listener, local, err := o.listen()
	if err != nil {
		return err
	}
	defer listener.Close()
	if config.DB, err = db.Open(ctx, o.DB); err != nil {
		return err
	}
	defer config.DB.Close()
	if config.Hub, err = live.New(ctx, config.DB, o.Log); err != nil {
		return err
	}
	handler, err := web.New(config)
	if err != nil {
		return err
	}
	s := Started{Address: listener.Addr().String(), URL: cmp.Or(config.URL, local)}
	if err := s.makeLinks(ctx, config.DB, o.Invite); err != nil {
		return err
	}

	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       wire.Beat + 30*time.Second,
		WriteTimeout:      wire.Beat + 30*time.Second,
		IdleTimeout:       2 * wire.Beat,
		MaxHeaderBytes:    32 << 10,
		ErrorLog:          slog.NewLogLogger(o.Log.Handler(), slog.LevelDebug),
	}
	var chores sync.WaitGroup
	defer chores.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	chores.Go(func() { config.Hub.Run(ctx) })
	chores.Go(func() {
		config.Hub.Every(ctx, time.Hour, "expiring old data", func(ctx context.Context) error {
			ago := func(days int) wire.Time { return wire.TimeOf(time.Now().AddDate(0, 0, -days)) }
			return config.DB.Expire(ctx, ago(o.EventDays), ago(o.ExamDays))
		})
	})
	chores.Go(func() {
		<-ctx.Done()
		grace, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		if server.Shutdown(grace) != nil {
			server.Close()
		}
	})
	started(s)
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (o Options) check() (web.Config, error) {
	c := web.Config{Log: o.Log, URL: strings.TrimSuffix(o.URL, "/")}
	if u, err := url.Parse(c.URL); c.URL != "" && (err != nil || u.Host == "" || c.URL != "https://"+u.Host && c.URL != "http://"+u.Host) {
		return c, fmt.Errorf("the console's URL is %q; give a scheme and a host only, such as https://exams.example.edu", o.URL)
	}
	if min(o.EventDays, o.ExamDays) < 1 || max(o.EventDays, o.ExamDays) > 36500 {
		return c, errors.New("data must be kept for 1 to 36500 days")
	}
	if (o.TLSCert == "") != (o.TLSKey == "") {
		return c, errors.New("TLS needs both a certificate and its key")
	}
	for _, proxy := range o.Proxies {
		network, err := netip.ParsePrefix(proxy)
		if address, notOne := netip.ParseAddr(proxy); notOne == nil {
			network, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return c, fmt.Errorf("the proxy %q is not an address or a network such as 10.0.0.0/8", proxy)
		}
		c.Proxies = append(c.Proxies, network)
	}
	return c, nil
}

// listen also returns a URL that reaches the listener from this machine.
func (o Options) listen() (net.Listener, string, error) {
	var secure *tls.Config
	if o.TLSCert != "" {
		pair, err := tls.LoadX509KeyPair(o.TLSCert, o.TLSKey)
		if err != nil {
			return nil, "", fmt.Errorf("loading the TLS certificate: %w", err)
		}
		secure = &tls.Config{Certificates: []tls.Certificate{pair}, NextProtos: []string{"h2", "http/1.1"}}
	}
	listener, err := net.Listen("tcp", o.Listen)
	if err != nil {
		return nil, "", fmt.Errorf("%w; choose another address with --listen, such as 127.0.0.1:8081", err)
	}
	address := listener.Addr().(*net.TCPAddr)
	host := address.String()
	if address.IP.IsUnspecified() {
		host = fmt.Sprint("localhost:", address.Port)
	}
	if secure != nil {
		return tls.NewListener(listener, secure), "https://" + host, nil
	}
	if !address.IP.IsLoopback() && !strings.HasPrefix(o.URL, "https:") {
		o.Log.Warn("serving plain HTTP beyond this machine: passwords travel in the clear and clients will refuse to join; " +
			"use --tls-cert and --tls-key, or a TLS proxy with --url")
	}
	return listener, "http://" + host, nil
}

func (s *Started) makeLinks(ctx context.Context, store *db.DB, invite string) error {
	accounts, err := store.Accounts(ctx)
	if err != nil {
		return err
	}
	if len(accounts) == 0 {
		token, err := store.Issue(ctx, db.Token{Kind: db.Setup})
		s.Setup = s.URL + "/setup/" + token
		return err
	}
	if invite = strings.ToLower(strings.TrimSpace(invite)); invite == "" {
		return nil
	}
	a, err := store.AccountNamed(ctx, invite)
	if errors.Is(err, db.ErrNotFound) {
		a, err = store.AddAccount(ctx, invite, db.Admin)
	}
	if err != nil {
		return err
	}
	token, err := store.Issue(ctx, db.Token{Kind: db.Invitation, Account: a.ID})
	s.Invitation = s.URL + "/invitation/" + token
	return err
}
