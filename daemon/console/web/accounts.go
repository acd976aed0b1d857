package web

import (
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/stillme/stillme/daemon/console/db"
	"github.com/stillme/stillme/daemon/console/roster"
	"github.com/stillme/stillme/daemon/console/secret"
)

const minPassword = 10

func (c *call) accountName() string { return strings.ToLower(c.line("name", 1, roster.MaxName)) }

// newPassword returns the hash of an acceptable password.
func (c *call) newPassword() string {
	password := c.raw("password")
	if n := utf8.RuneCountInString(password); n < minPassword || n > 1000 {
		c.reject(badRequest("A password needs %d to 1000 characters.", minPassword))
	}
	if c.invalid != nil {
		return ""
	}
	return secret.HashPassword(password)
}

func (s *server) startSession(c *call, k db.Token, next string) (done, error) {
	token, err := s.DB.Issue(c.ctx, k)
	if err == nil {
		s.setCookie(c, cookieName(k.Kind), token, k.Kind.Lifetime())
	}
	return done{next: next}, err
}

func (s *server) checkPassword(c *call, name, password string) (a db.Account, err error) {
	wrong := problem{http.StatusUnauthorized, "That name and password do not match."}
	err = s.guess(c, s.signIns, "", wrong, func() error {
		return s.guess(c, s.passwords, name, db.ErrNotFound, func() error {
			a, err = s.DB.AccountNamed(c.ctx, name)
			if !secret.CheckPassword(a.Password, password) && err == nil {
				return db.ErrNotFound
			}
			return err
		})
	})
	return a, err
}

func (s *server) signIn(c *call) (any, error) {
	name := c.accountName()
	if c.invalid != nil {
		return nil, c.invalid
	}
	a, err := s.checkPassword(c, name, c.raw("password"))
	if err != nil {
		return nil, err
	}
	return s.startSession(c, db.Token{Kind: db.Session, Account: a.ID}, "/classes")
}

func (s *server) signOut(c *call) (any, error) {
	s.setCookie(c, cookieName(c.token.Kind), "", -time.Second)
	next := "/signin"
	if c.token.Kind == db.StudentSession {
		next = "/student"
	}
	return done{next: next, notice: "You have signed out."}, s.DB.Revoke(c.ctx, c.token)
}

// link finds the one-time token in the path.
func (s *server) link(c *call, kind db.Kind) (k db.Token, err error) {
	spent := problem{http.StatusNotFound, "This link has been used or has expired. Sign in, or ask an admin for a new one."}
	err = s.guess(c, s.codes, "link", spent, func() error {
		k, err = s.DB.Token(c.ctx, kind, c.r.PathValue("token"))
		return err
	})
	return k, err
}

func (s *server) setupForm(c *call) (any, error) {
	_, err := s.link(c, db.Setup)
	return struct{}{}, err
}

func (s *server) setUp(c *call) (any, error) {
	k, err := s.link(c, db.Setup)
	if err != nil {
		return nil, err
	}
	name, hash := c.accountName(), c.newPassword()
	if c.invalid != nil {
		return nil, c.invalid
	}
	a, err := s.DB.AddFirstAdmin(c.ctx, k, name, hash)
	if err != nil {
		return nil, err
	}
	return s.startSession(c, db.Token{Kind: db.Session, Account: a.ID}, "/classes")
}

func (s *server) invitationForm(c *call) (any, error) {
	k, err := s.link(c, db.Invitation)
	if err != nil {
		return nil, err
	}
	return s.DB.Account(c.ctx, k.Account)
}

func (s *server) acceptInvitation(c *call) (any, error) {
	k, err := s.link(c, db.Invitation)
	if err != nil {
		return nil, err
	}
	return s.setPassword(c, k.Account, k.ID, "/classes")
}

func (s *server) changePassword(c *call) (any, error) {
	if _, err := s.checkPassword(c, c.account.Name, c.raw("current")); err != nil {
		return nil, err
	}
	return s.setPassword(c, c.account.ID, "", "/account")
}

func (s *server) setPassword(c *call, account, invitation, next string) (any, error) {
	hash := c.newPassword()
	if c.invalid != nil {
		return nil, c.invalid
	}
	if err := s.DB.SetPassword(c.ctx, account, hash, invitation); err != nil {
		return nil, err
	}
	result, err := s.startSession(c, db.Token{Kind: db.Session, Account: account}, next)
	result.notice = "Your password is set, and any other session is signed out."
	return result, err
}

func (s *server) account(c *call) (any, error) {
	tokens, err := s.DB.Tokens(c.ctx, db.API, c.account.ID)
	return struct {
		db.Account
		Tokens []db.Token `json:"tokens"`
	}{c.account, tokens}, err
}

// shown is a secret at the only moment when the console knows it.
type shown struct {
	Kind  db.Kind `json:"kind"`
	Label string  `json:"label"`
	Token string  `json:"token"`
}

func (s *server) show(c *call, k db.Token) (any, error) {
	if c.invalid != nil {
		return nil, c.invalid
	}
	token, err := s.DB.Issue(c.ctx, k)
	return shown{k.Kind, k.Label, token}, err
}

func (s *server) addAPIToken(c *call) (any, error) {
	return s.show(c, db.Token{Kind: db.API, Account: c.account.ID, Label: c.line("label", 1, roster.MaxName)})
}

func (s *server) revokeAPIToken(c *call) (any, error) {
	return done{next: "/account", notice: "The token is revoked."}, s.DB.Revoke(c.ctx, db.Token{ID: c.id("id"), Kind: db.API, Account: c.account.ID})
}

func (s *server) addAccount(c *call) (any, error) {
	name, role := c.accountName(), c.choice("role", string(db.Proctor), string(db.Admin))
	if c.invalid != nil {
		return nil, c.invalid
	}
	a, err := s.DB.AddAccount(c.ctx, name, db.Role(role))
	if err != nil {
		return nil, err
	}
	return s.show(c, db.Token{Kind: db.Invitation, Account: a.ID, Label: a.Name})
}

func (s *server) reinvite(c *call) (any, error) {
	a, err := s.DB.Account(c.ctx, c.id("id"))
	if err != nil {
		return nil, err
	}
	return s.show(c, db.Token{Kind: db.Invitation, Account: a.ID, Label: a.Name})
}

func (s *server) eraseAccount(c *call) (any, error) {
	if c.id("id") == c.account.ID {
		return nil, db.Refusal("You cannot erase your own account. Ask another admin.")
	}
	return done{next: "/people", notice: "The account is erased."}, s.DB.DeleteAccount(c.ctx, c.id("id"))
}
