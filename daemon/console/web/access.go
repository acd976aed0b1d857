package web

import (
	"errors"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/stillme/stillme/daemon/console/db"
	"github.com/stillme/stillme/daemon/console/limit"
)

// access says who may use a route.
type access int

const (
	anyone access = iota
	devices
	students
	staff
	admins
)

var (
	errSignIn  = problem{http.StatusUnauthorized, "Sign in, or send a token that has not been revoked."}
	errTooMany = problem{http.StatusTooManyRequests, "Too many attempts. Wait a minute and try again."}
)

func cookieName(kind db.Kind) string { return "stillme_" + string(kind) }

// admit identifies the caller, and loads what the path names if it is theirs to see.
func (s *server) admit(c *call, who access) error {
	if who == anyone {
		return nil
	}
	if err := s.identify(c, who); errors.Is(err, db.ErrNotFound) {
		return errSignIn
	} else if err != nil {
		return err
	}
	if !s.requests.Allow(c.token.ID+c.device.ID, 1) {
		return errTooMany
	}
	if who == admins && c.account.Role != db.Admin {
		return problem{http.StatusForbidden, "Only an admin may do that."}
	}
	if who == devices {
		return nil
	}
	return s.load(c, who)
}

func (s *server) identify(c *call, who access) (err error) {
	kind := db.API
	secret, ok := strings.CutPrefix(c.r.Header.Get("Authorization"), "Bearer ")
	if who == devices {
		c.device, err = s.DB.Device(c.ctx, secret)
		return err
	}
	if !ok || who == students {
		if kind = db.Session; who == students {
			kind = db.StudentSession
		}
		cookie, err := c.r.Cookie(cookieName(kind))
		if err != nil {
			return errSignIn
		}
		secret = cookie.Value
	}
	if c.token, err = s.DB.Token(c.ctx, kind, secret); err != nil {
		return err
	}
	if who == students {
		c.student, err = s.DB.Student(c.ctx, c.token.Student)
	} else {
		c.account, err = s.DB.Account(c.ctx, c.token.Account)
	}
	return err
}

// load answers "not found" for what belongs to others, so IDs cannot be probed.
func (s *server) load(c *call, who access) (err error) {
	if id := c.id("student"); c.r.PathValue("student") != "" {
		if c.student, err = s.DB.Student(c.ctx, id); err != nil {
			return err
		}
	}
	class := c.student.Class
	if c.r.PathValue("exam") != "" {
		if c.exam, err = s.DB.Exam(c.ctx, c.id("exam")); err != nil {
			return err
		}
		if class != "" && class != c.exam.Class {
			return db.ErrNotFound
		}
		class = c.exam.Class
	}
	switch {
	case who == students:
		c.class, err = s.DB.Class(c.ctx, class)
	case c.r.PathValue("class") != "":
		c.class, err = s.DB.ClassFor(c.ctx, c.account, c.id("class"))
	case class != "":
		c.class, err = s.DB.ClassFor(c.ctx, c.account, class)
	}
	return err
}

// address is the caller's, looking past trusted proxies.
func (s *server) address(r *http.Request) netip.Addr {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	address := peer.Addr().Unmap()
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		forwarded, err := netip.ParseAddr(strings.TrimSpace(hop))
		if err != nil || !slices.ContainsFunc(s.Proxies, func(p netip.Prefix) bool { return p.Contains(address) }) {
			break
		}
		address = forwarded.Unmap()
	}
	return address
}

// guess runs a check of a secret under a limit on wrong ones, which check
// reports as db.ErrNotFound and the caller sees as wrong.
func (s *server) guess(c *call, l *limit.Limiter, of string, wrong error, check func() error) (err error) {
	address := s.address(c.r)
	if address.Is6() { // one subscriber has a whole /64
		address = netip.PrefixFrom(address, 64).Masked().Addr()
	}
	ran := l.Guess(address.String()+" "+of, func() bool {
		err = check()
		return errors.Is(err, db.ErrNotFound)
	})
	switch {
	case !ran:
		return errTooMany
	case errors.Is(err, db.ErrNotFound):
		return wrong
	}
	return err
}
